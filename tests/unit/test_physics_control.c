// What a world does to its physics: pawns, holds, hinges, moving solids, events and bad input.
#include "tests/unit/support/physics_world.h"

#define PAWN_ID 9999
#define STEP_S (1.0 / FRAMES_PER_SECOND)

static const Vec3 CRATE = {60, 60, 60};

static PhysicsPawn pawn_at(Vec3 centre_cm)
{
    return (PhysicsPawn){PAWN_ID,
                         centre_cm,
                         34,
                         96,
                         .push_force_kg_cm_s2 = 50 * GRAVITY,
                         .standing_on = ACTOR_NONE,
                         .mass_kg = 80};
}

// The pawn walks at a crate for two seconds, and stops at its side as movement would.
static double pushed_cm(double mass_kg)
{
    PhysicsWorld world = world_with_floor();
    BodyDefinition crate = body_at(BODY_BOX, (Vec3){100, 0, 40}, (Vec3){100, 100, 80});
    crate.mass_kg = mass_kg;
    ActorId id = add_body(&world, crate);
    run_steps(&world, 30);
    world.pawn = pawn_at((Vec3){0, 0, 96});
    world.pawn.push_velocity_cm_s.x = 300;
    for (int i = 0; i < 60; i++) {
        world.pawn.centre_cm.x =
            lesser(world.pawn.centre_cm.x + 300 * STEP_S, location_of(&world, id).x - 84.1);
        run_steps(&world, 1);
        assert_true(velocity_of(&world, id).x < 310);
    }
    double distance_cm = location_of(&world, id).x - 100;
    free_world(&world);
    return distance_cm;
}

TEST(a_pawn_pushes_light_things_and_not_heavy_ones)
{
    assert_near(pushed_cm(0.1), 570, 30);
    assert_near(pushed_cm(10), 570, 30);
    assert_near(pushed_cm(70), 2 * GRAVITY * (50.0 / 70 - PHYSICS_DEFAULT_FRICTION), 20);
    assert_near(pushed_cm(90), 0, 0.5);
}

TEST(a_pawn_stops_a_heavy_fast_body)
{
    PhysicsWorld world = empty_world();
    world.pawn = pawn_at((Vec3){0, 0, 0});
    BodyDefinition ball = body_at(BODY_SPHERE, (Vec3){-500, 0, 0}, CRATE);
    ball.mass_kg = 1000;
    ball.velocity.linear_cm_s.x = 10000;
    ActorId id = add_body(&world, ball);
    run_steps(&world, 4);
    assert_near(location_of(&world, id).x, -64, 1);
    assert_int_equal(world.events.count, 1);
    assert_int_equal(world.events.items[0].other, PAWN_ID);
    free_world(&world);
}

static ActorId add_hinged(PhysicsWorld *world, Vec3 centre_cm, Vec3 size_cm, HingeDefinition hinge)
{
    ActorId id = add_body(world, body_at(BODY_BOX, centre_cm, size_cm));
    Error error;
    require(physics_add_hinge(world->physics, id, &hinge, &error), "%s", error.message);
    return id;
}

TEST(a_pawn_outweighs_a_lighter_crate_on_a_see_saw)
{
    for (int crate_kg = 60; crate_kg <= 100; crate_kg += 40) {
        PhysicsWorld world = empty_world();
        ActorId plank = add_hinged(&world, (Vec3){0, 0, -5}, (Vec3){400, 80, 10},
                                   (HingeDefinition){{0, 0, -5}, {0, 1, 0}, -5, 5});
        BodyDefinition crate = body_at(BODY_BOX, (Vec3){-150, 0, 30}, CRATE);
        crate.mass_kg = crate_kg;
        add_body(&world, crate);
        world.pawn = pawn_at((Vec3){150, 0, 96});
        world.pawn.standing_on = plank;
        for (int i = 0; i < 90; i++) {
            world.pawn.centre_cm.z = 97 - 150 * sin_cos_deg(state_of(&world, plank).hinge_deg).sin;
            run_steps(&world, 1);
        }
        assert_near(state_of(&world, plank).hinge_deg, crate_kg < 80 ? 5 : -5, 0.01);
        assert_true(state_of(&world, plank).asleep);
        world.pawn.radius_cm = 0;
        run_steps(&world, 30);
        assert_near(state_of(&world, plank).hinge_deg, -5, 0.01);
        free_world(&world);
    }
}

TEST(a_pawn_opens_a_door_that_fits_its_frame_as_far_as_its_limit)
{
    PhysicsWorld world = world_with_floor();
    for (int side = -1; side <= 1; side += 2)
        add_solid(&world, &MESH_BOX, (Vec3){0, 150 * side, 100}, (Vec3){20, 200, 200},
                  QUAT_IDENTITY);
    ActorId door = add_hinged(&world, (Vec3){0, 0, 100}, (Vec3){6, 100, 200},
                              (HingeDefinition){{0, 50, 0}, {0, 0, 5}, 0, 90});
    run_steps(&world, 30);
    assert_true(state_of(&world, door).asleep);
    world.pawn = pawn_at((Vec3){-37.1, -10, 96});
    world.pawn.push_velocity_cm_s.x = 200;
    for (int i = 0; i < 60; i++) {
        run_steps(&world, 1);
        world.pawn.centre_cm.x += 200 * STEP_S;
        assert_near(state_of(&world, door).hinge_deg, 45, 45 + 1e-9);
    }
    assert_near(state_of(&world, door).hinge_deg, 90, 1e-9);
    assert_vec3_near(location_of(&world, door), 50, 50, 100, 1e-9);
    free_world(&world);
}

TEST(a_held_body_follows_its_target_but_not_through_a_wall_or_if_too_heavy)
{
    PhysicsWorld world = world_with_floor();
    add_solid(&world, &MESH_BOX, (Vec3){300, 0, 200}, (Vec3){2, 400, 400}, QUAT_IDENTITY);
    ActorId id = add_body(&world, body_at(BODY_BOX, (Vec3){0, 0, 30}, CRATE));
    world.pawn = pawn_at((Vec3){100, 0, 96});
    Hold hold = {{100, 0, 150}, quat_from_euler_deg(0, 0, 90), 50 * GRAVITY, PAWN_ID};
    physics_hold(world.physics, id, &hold);
    for (int i = 0; i < 30; i++) {
        run_steps(&world, 1);
        assert_true(location_of(&world, id).x < 103);
    }
    assert_vec3_near(location_of(&world, id), 100, 0, 150, 0.1);
    assert_vec3_near(basis_from_quat(state_of(&world, id).pose.rotation).forward, 0, 1, 0, 0.001);

    hold.location_cm.x = 600;
    physics_hold(world.physics, id, &hold);
    run_steps(&world, 60);
    assert_near(location_of(&world, id).x, 269, 0.5);
    physics_release(world.physics, id);
    run_steps(&world, 60);
    assert_near(location_of(&world, id).z, 30, 0.1);

    hold = (Hold){{269, 0, 200}, hold.rotation, 9 * GRAVITY, ACTOR_NONE};
    physics_hold(world.physics, id, &hold);
    run_steps(&world, 30);
    assert_near(location_of(&world, id).z, 30, 0.1);
    free_world(&world);
}

TEST(a_moving_solid_wakes_and_carries_what_is_on_it)
{
    PhysicsWorld world = empty_world();
    ActorId lift =
        add_solid(&world, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){400, 400, 20}, QUAT_IDENTITY);
    ActorId id = add_body(&world, body_at(BODY_BOX, (Vec3){100, 0, 30}, CRATE));
    run_steps(&world, 30);
    assert_true(state_of(&world, id).asleep);
    for (int i = 1; i <= 180; i++) {
        move_solid(&world, lift, (Vec3){0, i, 2 * i - 10}, quat_from_euler_deg(0, 0, i));
        run_steps(&world, 1);
    }
    assert_vec3_near(location_of(&world, id), -100, 180, 390, 3);
    assert_near(state_of(&world, id).velocity.angular_deg_s.z, 30, 0.5);
    // The lift's own, and that of a turn of 30 degrees a second at 100 from its axis.
    assert_vec3_near(state_of(&world, id).velocity.linear_cm_s, 0, 30 - 52.4, 60, 3);
    free_world(&world);
}

TEST(a_fast_thin_solid_strikes_a_body_and_a_teleported_one_does_not)
{
    for (int teleports = 0; teleports < 2; teleports++) {
        PhysicsWorld world = world_with_floor();
        ActorId bat =
            add_solid(&world, &MESH_BOX, (Vec3){-150, 0, 50}, (Vec3){1, 100, 100}, QUAT_IDENTITY);
        ActorId id = add_body(&world, body_at(BODY_SPHERE, (Vec3){0, 0, 5}, (Vec3){10, 10, 10}));
        run_steps(&world, 30);
        move_solid(&world, bat, (Vec3){teleports ? 1000 : 150, 0, 50}, QUAT_IDENTITY);
        run_steps(&world, 1);
        assert_near(location_of(&world, id).x, teleports ? 0 : 155.5, 1);
        assert_near(velocity_of(&world, id).x, teleports ? 0 : 9000, 50);
        free_world(&world);
    }
}

TEST(a_sleeping_body_falls_when_what_bears_it_goes)
{
    PhysicsWorld world = world_with_floor();
    ActorId table = add_solid(&world, &MESH_BOX, (Vec3){0, 0, 30}, CRATE, QUAT_IDENTITY);
    ActorId ids[4];
    for (int i = 0; i < 4; i++)
        ids[i] = add_body(&world, body_at(BODY_BOX, (Vec3){0, 0, 90 + 60 * i}, CRATE));
    run_steps(&world, 45);
    int64_t work = physics_work(world.physics);
    run_steps(&world, 1);
    assert_int_equal(world.last.moved_count, 0);
    assert_int_equal(physics_work(world.physics), work);

    for (int i = 0; i < 3; i++) {
        Actor *gone = &world.scene.actors.items[i == 0 ? table : ids[i - 1]];
        if (i == 2) {
            physics_set_pose(world.physics, ids[1], (Vec3){500, 0, 30}, QUAT_IDENTITY);
        } else {
            gone->flags = ACTOR_DESTROYED;
            if (i == 0)
                physics_wake(world.physics, gone->bounds);
            else
                physics_remove(world.physics, ids[0]);
        }
        run_steps(&world, 90);
        assert_near(location_of(&world, ids[3]).z, 210 - 60 * i, 0.5);
        assert_true(state_of(&world, ids[3]).asleep);
    }
    assert_int_equal(physics_body_count(world.physics), 3);
    assert_false(physics_has_body(world.physics, ids[0]));
    free_world(&world);
}

TEST(a_contact_is_one_event_with_its_point_normal_and_impulse)
{
    PhysicsWorld world = world_with_floor();
    for (int i = 0; i < 2; i++) {
        BodyDefinition body = body_at(i ? BODY_BOX : BODY_SPHERE, (Vec3){200 * i, 7, 60}, CRATE);
        body.velocity.linear_cm_s.z = -1200;
        add_body(&world, body);
    }
    run_steps(&world, 60);
    physics_set_velocity(world.physics, 2, (BodyVelocity){{100, 0, 0}});
    run_steps(&world, 60);
    assert_int_equal(world.events.count, 2);
    for (int i = 0; i < 2; i++) {
        const ContactEvent *event = &world.events.items[i];
        assert_int_equal(event->body, i + 1);
        assert_int_equal(event->other, 0);
        assert_vec3_near(event->point_cm, 200 * i, 7, 0, 0.5);
        assert_vec3_near(event->normal, 0, 0, 1, 1e-9);
        assert_near(event->impulse_kg_cm_s, 10 * (1200 + GRAVITY * STEP_S), 50);
    }
    free_world(&world);
}

static void assert_refused(BodyDefinition body, const char *message)
{
    Physics *physics = physics_create();
    Error error;
    assert_false(physics_add_body(physics, 0, &body, &error));
    assert_contains(error.message, message);
    assert_int_equal(physics_body_count(physics), 0);
    physics_destroy(physics);
}

TEST(a_bad_body_or_hinge_is_refused_with_the_cause)
{
    const BodyDefinition good = body_at(BODY_BOX, (Vec3){0, 0, 0}, CRATE);
    const double bad[] = {-1, NAN, INFINITY, 0};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        BodyDefinition mass = good, size = good, friction = good, restitution = good;
        mass.mass_kg = friction.friction = restitution.restitution = bad[i];
        size.size_cm.y = bad[i] / 10;
        assert_refused(mass, "mass");
        assert_refused(size, "must measure");
        if (bad[i] == 0)
            continue;
        assert_refused(friction, "friction");
        assert_refused(restitution, "restitution");
    }
    assert_refused(body_at(BODY_SPHERE, (Vec3){0}, (Vec3){10, 10, 20}), "same scale");
    assert_refused(body_at(BODY_CYLINDER, (Vec3){0}, (Vec3){10, 20, 20}), "same scale");
    assert_refused(body_at(BODY_CAPSULE, (Vec3){0}, (Vec3){20, 20, 10}), "as tall");
    assert_refused(body_at(BODY_HULL, (Vec3){0}, (Vec3){20, 20, 0.1}), "flat");
    Mesh *sheet = grid_mesh(3);
    assert_refused((BodyDefinition){BODY_HULL, sheet, CRATE, good.pose, .mass_kg = 1}, "flat");
    mesh_destroy(sheet);

    PhysicsWorld world = empty_world();
    ActorId id = add_body(&world, good);
    Error error;
    assert_false(physics_add_body(world.physics, id, &good, &error));
    assert_false(physics_add_hinge(world.physics, id, &(HingeDefinition){0}, &error));
    assert_contains(error.message, "axis");
    assert_false(
        physics_add_hinge(world.physics, id, &(HingeDefinition){{0}, {1}, 10, 20}, &error));
    assert_contains(error.message, "limits");
    free_world(&world);
}

TEST(too_many_bodies_or_contacts_are_refused_within_the_limit_of_work)
{
    PhysicsWorld world = world_with_floor();
    BodyDefinition ball = body_at(BODY_SPHERE, (Vec3){0, 0, 100}, CRATE);
    for (int i = 0; i < PHYSICS_BODIES_MAX; i++)
        add_body(&world, ball);
    Error error;
    assert_false(physics_add_body(world.physics, PAWN_ID, &ball, &error));
    assert_contains(error.message, "at most 1024 bodies");
    assert_false(physics_step(world.physics, &world.scene, NULL, 0, &world.last, &error));
    assert_contains(error.message, "more than 8192 contacts");
    assert_true(physics_work(world.physics) < PHYSICS_STEP_WORK_MAX);
    assert_vec3_near(location_of(&world, 1), 0, 0, 100, 0);
    free_world(&world);
}

TEST(too_many_triangles_under_the_bodies_are_refused_at_the_limit_of_work)
{
    PhysicsWorld world = empty_world();
    Mesh *sheet = grid_mesh(100);
    for (int i = 0; i < 40; i++)
        add_solid(&world, sheet, (Vec3){0, 0, 0}, CRATE, QUAT_IDENTITY);
    add_body(&world, body_at(BODY_BOX, (Vec3){0, 0, 30}, CRATE));
    Error error;
    assert_false(physics_step(world.physics, &world.scene, NULL, 0, &world.last, &error));
    assert_contains(error.message, "fewer triangles");
    assert_true(physics_work(world.physics) < PHYSICS_STEP_WORK_MAX * 1.1);
    free_world(&world);
    mesh_destroy(sheet);
}

TEST(speeds_are_limited_and_a_lost_body_stops_at_the_edge_of_the_world)
{
    PhysicsWorld world = empty_world();
    ActorId id = add_body(&world, body_at(BODY_BOX, (Vec3){0, 0, -8.9e6}, (Vec3){1, 2, 3}));
    physics_add_impulse(world.physics, id, (Vec3){1e7, 0, -1e7}, (Vec3){0, 1e7, 0});
    BodyVelocity velocity = state_of(&world, id).velocity;
    assert_near(vec3_length(velocity.linear_cm_s), PHYSICS_SPEED_MAX_CM_S, 1e-6);
    assert_near(vec3_length(velocity.angular_deg_s), PHYSICS_SPIN_MAX_DEG_S, 1e-6);
    run_steps(&world, 400);
    assert_true(state_of(&world, id).asleep);
    free_world(&world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_pawn_pushes_light_things_and_not_heavy_ones),
        cmocka_unit_test(a_pawn_stops_a_heavy_fast_body),
        cmocka_unit_test(a_pawn_outweighs_a_lighter_crate_on_a_see_saw),
        cmocka_unit_test(a_pawn_opens_a_door_that_fits_its_frame_as_far_as_its_limit),
        cmocka_unit_test(a_held_body_follows_its_target_but_not_through_a_wall_or_if_too_heavy),
        cmocka_unit_test(a_moving_solid_wakes_and_carries_what_is_on_it),
        cmocka_unit_test(a_fast_thin_solid_strikes_a_body_and_a_teleported_one_does_not),
        cmocka_unit_test(a_sleeping_body_falls_when_what_bears_it_goes),
        cmocka_unit_test(a_contact_is_one_event_with_its_point_normal_and_impulse),
        cmocka_unit_test(a_bad_body_or_hinge_is_refused_with_the_cause),
        cmocka_unit_test(too_many_bodies_or_contacts_are_refused_within_the_limit_of_work),
        cmocka_unit_test(too_many_triangles_under_the_bodies_are_refused_at_the_limit_of_work),
        cmocka_unit_test(speeds_are_limited_and_a_lost_body_stops_at_the_edge_of_the_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
