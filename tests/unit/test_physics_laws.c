// Physics against the textbook.
#include "tests/unit/support/physics_world.h"

#define RADIANS 0.017453292519943295

static const Vec3 CRATE = {40, 40, 40};

TEST(a_body_falls_along_its_parabola)
{
    PhysicsWorld world = empty_world();
    BodyDefinition thrown = body_at(BODY_BOX, (Vec3){0, 0, 0}, CRATE);
    thrown.velocity = (BodyVelocity){{100, 0, 300}, {0, 0, 45}};
    ActorId id = add_body(&world, thrown);
    run_steps(&world, 60);
    assert_vec3_near(location_of(&world, id), 200, 0, 600 - GRAVITY * 2, 1e-9);
    assert_vec3_near(velocity_of(&world, id), 100, 0, 300 - GRAVITY * 2, 1e-9);
    Basis axes = basis_from_quat(state_of(&world, id).pose.rotation);
    assert_vec3_near(axes.forward, 0, 1, 0, 1e-9);
    free_world(&world);
}

TEST(a_box_slides_as_far_as_the_mean_friction_says_in_any_direction)
{
    for (int yaw_deg = 0; yaw_deg < 90; yaw_deg += 20) {
        PhysicsWorld world = world_with_floor();
        Error error;
        assert_true(physics_set_surface(world.physics, 0, 0.8, 0, &error));
        Vec3 heading = basis_from_view(0, yaw_deg).forward;
        BodyDefinition box = body_at(BODY_BOX, (Vec3){0, 0, 10}, (Vec3){60, 40, 20});
        box.friction = 0.2;
        box.velocity.linear_cm_s = vec3_scale(heading, 600);
        ActorId id = add_body(&world, box);
        run_steps(&world, 90);
        Vec3 end = vec3_scale(heading, 600 * 600 / (2 * 0.4 * GRAVITY));
        assert_vec3_near(location_of(&world, id), end.x, end.y, 10, 4);
        assert_true(state_of(&world, id).asleep);
        free_world(&world);
    }
}

// Lays the body on a slope that falls toward +X, and returns its speed after two seconds.
static double speed_down_slope(BodyShape shape, Vec3 size_cm, double slope_deg, double roll_deg)
{
    PhysicsWorld world = empty_world();
    Quat tilt = quat_from_euler_deg(0, slope_deg, 0);
    add_solid(&world, &MESH_BOX, (Vec3){0, 0, 0}, (Vec3){5000, 500, 20}, tilt);
    double height_cm = 10 + (roll_deg == 0 ? size_cm.z : size_cm.y) / 2;
    BodyDefinition body = body_at(shape, vec3_scale(basis_from_quat(tilt).up, height_cm), size_cm);
    body.pose.rotation = quat_from_euler_deg(roll_deg, slope_deg, 0);
    ActorId id = add_body(&world, body);
    run_steps(&world, 60);
    double speed = vec3_length(velocity_of(&world, id));
    free_world(&world);
    return speed;
}

TEST(a_box_slips_at_the_angle_of_friction)
{
    double angle_deg = atan2_deg(PHYSICS_DEFAULT_FRICTION, 1);
    assert_near(speed_down_slope(BODY_BOX, CRATE, angle_deg - 0.5, 0), 0, 0);
    SinCos steeper = sin_cos_deg(angle_deg + 0.5);
    assert_near(speed_down_slope(BODY_BOX, CRATE, angle_deg + 0.5, 0),
                2 * GRAVITY * (steeper.sin - PHYSICS_DEFAULT_FRICTION * steeper.cos), 2);
}

// Rolling resistance takes 0.9%.
TEST(a_ball_rolls_at_five_sevenths_and_a_cylinder_at_two_thirds_of_the_sliding_rate)
{
    double sliding = 2 * GRAVITY * sin_cos_deg(30).sin;
    assert_near(speed_down_slope(BODY_SPHERE, CRATE, 30, 0) / sliding, 5.0 / 7, 0.008);
    assert_near(speed_down_slope(BODY_CYLINDER, CRATE, 30, 90) / sliding, 2.0 / 3, 0.008);
}

TEST(a_sliding_ball_rolls_on_at_five_sevenths_of_its_speed_and_stops_in_the_end)
{
    PhysicsWorld world = world_with_floor();
    BodyDefinition ball = body_at(BODY_SPHERE, (Vec3){0, 0, 20}, CRATE);
    ball.velocity.linear_cm_s.x = 140;
    ActorId id = add_body(&world, ball);
    run_steps(&world, 6);
    assert_near(velocity_of(&world, id).x, 100, 1);
    run_steps(&world, 900);
    assert_true(state_of(&world, id).asleep);
    free_world(&world);
}

TEST(a_collision_keeps_momentum_and_parts_at_the_larger_restitution)
{
    for (int i = 0; i < 15; i++) {
        PhysicsWorld world = empty_world();
        int thirds = i / 5;
        double restitution = thirds / 2.0;
        BodyDefinition moving = body_at((BodyShape)(i % 5), (Vec3){0, 0, 0}, CRATE);
        BodyDefinition still = body_at((BodyShape)(i % 5), (Vec3){100, 0, 0}, CRATE);
        moving.velocity.linear_cm_s.x = 800;
        still.mass_kg = 30;
        still.restitution = restitution;
        ActorId a = add_body(&world, moving), b = add_body(&world, still);
        run_steps(&world, 10);
        double first = velocity_of(&world, a).x, second = velocity_of(&world, b).x;
        assert_near(10 * first + 30 * second, 8000, 1e-6);
        assert_near(second - first, 800 * restitution, 8);
        free_world(&world);
    }
}

TEST(a_body_bounces_to_its_height_times_the_square_of_its_restitution)
{
    for (int i = 0; i < 12; i++) {
        PhysicsWorld world = world_with_floor();
        double height_cm = 150 + 7 * i, peak_cm = 0;
        BodyDefinition body =
            body_at(i % 2 ? BODY_BOX : BODY_SPHERE, (Vec3){0, 0, 20 + height_cm}, CRATE);
        body.restitution = i < 6 ? 0.8 : 0.5;
        ActorId id = add_body(&world, body);
        while (world.events.count == 0)
            run_steps(&world, 1);
        for (; velocity_of(&world, id).z > 0; run_steps(&world, 1))
            peak_cm = location_of(&world, id).z - 20;
        assert_near(peak_cm / height_cm, body.restitution * body.restitution, 0.02);
        free_world(&world);
    }
}

// The moment about X, for each kilogram, from the spin that an impulse gives.
static double measured_inertia_cm2(BodyShape shape, const Mesh *mesh, Vec3 size_cm)
{
    PhysicsWorld world = empty_world();
    BodyDefinition body = body_at(shape, (Vec3){0, 0, 0}, size_cm);
    body.mesh = mesh;
    ActorId id = add_body(&world, body);
    Vec3 point_cm = vec3_add(state_of(&world, id).centre_of_mass_cm, (Vec3){0, 10, 0});
    physics_add_impulse(world.physics, id, (Vec3){0, 0, 50}, point_cm);
    assert_vec3_near(velocity_of(&world, id), 0, 0, 5, 1e-12);
    double spin = state_of(&world, id).velocity.angular_deg_s.x * RADIANS;
    free_world(&world);
    return 500 / spin / body.mass_kg;
}

TEST(each_shape_has_its_moment_of_inertia)
{
    Vec3 tall = {20, 20, 60};
    assert_near(measured_inertia_cm2(BODY_BOX, &MESH_BOX, tall), (400 + 3600) / 12.0, 1e-9);
    assert_near(measured_inertia_cm2(BODY_HULL, &MESH_BOX, tall), (400 + 3600) / 12.0, 1e-9);
    assert_near(measured_inertia_cm2(BODY_SPHERE, &MESH_BOX, CRATE), 0.4 * 400, 1e-9);
    assert_near(measured_inertia_cm2(BODY_CYLINDER, &MESH_BOX, tall), (300 + 3600) / 12.0, 1e-9);
    // Three quarters of its mass is a cylinder of 40 cm, and the rest two hemispheres.
    assert_near(measured_inertia_cm2(BODY_CAPSULE, &MESH_BOX, tall),
                0.75 * (300 + 1600) / 12 + 0.25 * (40 + 400 + 150), 1e-9);
}

TEST(a_hull_turns_about_its_centre_of_mass)
{
    PhysicsWorld world = empty_world();
    BodyDefinition wedge = body_at(BODY_HULL, (Vec3){0, 0, 0}, (Vec3){60, 30, 30});
    wedge.mesh = &MESH_RAMP;
    wedge.velocity.angular_deg_s.z = 180;
    ActorId id = add_body(&world, wedge);
    assert_vec3_near(state_of(&world, id).centre_of_mass_cm, 10, 0, -5, 1e-9);
    run_steps(&world, 30);
    assert_vec3_near(location_of(&world, id), 20, 0, -GRAVITY / 2, 1e-9);
    free_world(&world);
}

TEST(a_stack_of_ten_stays_put_and_sleeps)
{
    const BodyShape shapes[] = {BODY_BOX, BODY_BOX, BODY_BOX, BODY_CYLINDER, BODY_HULL};
    const double sizes_cm[] = {15, 40, 100, 40, 40};
    for (size_t kind = 0; kind < COUNT_OF(shapes); kind++) {
        PhysicsWorld world = world_with_floor();
        Random random = random_seeded(kind, 0);
        double size = sizes_cm[kind];
        Vec3 starts[10];
        for (int i = 0; i < 10; i++) {
            starts[i] = random_vector(&random, -size / 20, size / 20);
            starts[i].z = size * (i + 0.5);
            BodyDefinition body = body_at(shapes[kind], starts[i], (Vec3){size, size, size});
            body.pose.rotation = quat_from_euler_deg(0, 0, random_between(&random, -10, 10));
            add_body(&world, body);
        }
        run_steps(&world, 150);
        assert_true(state_of(&world, 10).asleep);
        run_steps(&world, 1650);
        for (int i = 0; i < 10; i++)
            assert_near(vec3_distance(location_of(&world, i + 1), starts[i]), 0, 2);
        free_world(&world);
    }
}

TEST(a_stack_that_is_kept_awake_for_a_minute_does_not_creep)
{
    PhysicsWorld world = world_with_floor();
    for (int i = 0; i < 10; i++)
        add_body(&world, body_at(BODY_BOX, (Vec3){i % 3, i % 2, 20 + 40 * i}, CRATE));
    for (int i = 0; i < 1800; i++) {
        physics_wake(world.physics, bounds_around((Vec3){0, 0, 0}, CRATE));
        run_steps(&world, 1);
    }
    assert_near(vec3_distance(location_of(&world, 10), (Vec3){0, 1, 380}), 0, 1);
    free_world(&world);
}

TEST(a_light_box_bears_one_a_hundred_times_as_heavy)
{
    PhysicsWorld world = world_with_floor();
    add_body(&world, body_at(BODY_BOX, (Vec3){0, 0, 20}, CRATE));
    BodyDefinition heavy = body_at(BODY_BOX, (Vec3){3, 2, 70}, CRATE);
    heavy.mass_kg = 1000;
    ActorId id = add_body(&world, heavy);
    run_steps(&world, 150);
    assert_vec3_near(location_of(&world, id), 3, 2, 60, 2);
    assert_true(state_of(&world, id).asleep);
    free_world(&world);
}

TEST(dominoes_wake_and_fall_in_turn)
{
    PhysicsWorld world = world_with_floor();
    for (int i = 0; i < 15; i++)
        add_body(&world, body_at(BODY_BOX, (Vec3){30 * i, 0, 25}, (Vec3){6, 25, 50}));
    run_steps(&world, 30);
    assert_true(state_of(&world, 15).asleep);
    world.events.count = 0;
    physics_add_impulse(world.physics, 1, (Vec3){400, 0, 0}, (Vec3){-3, 0, 48});
    run_steps(&world, 300);
    ActorId next = 1;
    array_for_each (event, &world.events)
        next += event->body == next && event->other == next + 1;
    assert_int_equal(next, 15);
    for (ActorId id = 1; id <= 15; id++) {
        assert_true(basis_from_quat(state_of(&world, id).pose.rotation).up.x > 0.9);
        assert_true(state_of(&world, id).asleep);
    }
    free_world(&world);
}

static double see_saw_deg(double left_kg, double left_cm, double right_kg, double right_cm)
{
    PhysicsWorld world = world_with_floor();
    add_solid(&world, &MESH_BOX, (Vec3){0, 0, 20}, (Vec3){20, 60, 40}, QUAT_IDENTITY);
    ActorId plank = add_body(&world, body_at(BODY_BOX, (Vec3){0, 0, 45}, (Vec3){400, 60, 10}));
    Error error;
    HingeDefinition hinge = {{0, 0, 45}, {0, 1, 0}, -INFINITY, INFINITY};
    assert_true(physics_add_hinge(world.physics, plank, &hinge, &error));
    for (int side = 0; side < 2; side++) {
        BodyDefinition box = body_at(BODY_BOX, (Vec3){side ? right_cm : -left_cm, 0, 70}, CRATE);
        box.mass_kg = side ? right_kg : left_kg;
        add_body(&world, box);
    }
    run_steps(&world, 60);
    assert_vec3_near(location_of(&world, plank), 0, 0, 45, 1e-9);
    double angle_deg = state_of(&world, plank).hinge_deg;
    free_world(&world);
    return angle_deg;
}

TEST(a_see_saw_obeys_the_law_of_the_lever_and_stops_on_the_floor)
{
    assert_near(see_saw_deg(20, 75, 10, 150), 0, 0.5);
    assert_near(see_saw_deg(20, 60, 10, 150), 11.6, 0.2);
    assert_near(see_saw_deg(20, 90, 10, 150), -11.6, 0.2);
}

TEST(a_pendulum_has_its_period)
{
    PhysicsWorld world = empty_world();
    BodyDefinition rod = body_at(BODY_BOX, (Vec3){0, 0, -75}, (Vec3){1, 1, 150});
    rod.velocity.angular_deg_s.y = 20;
    ActorId id = add_body(&world, rod);
    Error error;
    HingeDefinition hinge = {{0, 0, 0}, {0, 1, 0}, -INFINITY, INFINITY};
    assert_true(physics_add_hinge(world.physics, id, &hinge, &error));
    int steps = 0;
    for (int crossings = 0; crossings < 4; steps++) {
        run_steps(&world, 1);
        crossings += (state_of(&world, id).hinge_deg < 0) != crossings % 2;
    }
    assert_near(steps, 2 * FRAMES_PER_SECOND * 360 * RADIANS * sqrt(2 * 150 / (3 * GRAVITY)), 1.5);
    free_world(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_body_falls_along_its_parabola),
        cmocka_unit_test(a_box_slides_as_far_as_the_mean_friction_says_in_any_direction),
        cmocka_unit_test(a_box_slips_at_the_angle_of_friction),
        cmocka_unit_test(
            a_ball_rolls_at_five_sevenths_and_a_cylinder_at_two_thirds_of_the_sliding_rate),
        cmocka_unit_test(
            a_sliding_ball_rolls_on_at_five_sevenths_of_its_speed_and_stops_in_the_end),
        cmocka_unit_test(a_collision_keeps_momentum_and_parts_at_the_larger_restitution),
        cmocka_unit_test(a_body_bounces_to_its_height_times_the_square_of_its_restitution),
        cmocka_unit_test(each_shape_has_its_moment_of_inertia),
        cmocka_unit_test(a_hull_turns_about_its_centre_of_mass),
        cmocka_unit_test(a_stack_of_ten_stays_put_and_sleeps),
        cmocka_unit_test(a_stack_that_is_kept_awake_for_a_minute_does_not_creep),
        cmocka_unit_test(a_light_box_bears_one_a_hundred_times_as_heavy),
        cmocka_unit_test(dominoes_wake_and_fall_in_turn),
        cmocka_unit_test(a_see_saw_obeys_the_law_of_the_lever_and_stops_on_the_floor),
        cmocka_unit_test(a_pendulum_has_its_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
