// Fast bodies, seams, and seeded piles.
#include "common/physics/state.h"
#include "tests/unit/support/physics_world.h"

#define FAST_CM_S 10000

TEST(nothing_passes_a_thin_wall_at_100_metres_a_second)
{
    Mesh *sheet = grid_mesh(4);
    for (uint64_t seed = 0; seed < 200; seed++) {
        Random random = random_seeded(seed, 0);
        PhysicsWorld world = empty_world();
        add_solid(&world, seed % 2 ? sheet : &MESH_BOX, (Vec3){0, 0, 0}, (Vec3){20000, 20000, 1},
                  quat_from_euler_deg(0, 90, 0));
        BodyDefinition body = random_body(&random, (Vec3){-random_between(&random, 50, 500), 0, 0});
        if (seed % 3 == 0)
            body.size_cm = vec3_scale(body.size_cm, 0.2);
        Vec3 aim = vec3_add(random_vector(&random, -0.5, 0.5), (Vec3){1, 0, 0});
        body.velocity = (BodyVelocity){vec3_scale(vec3_unit(aim), FAST_CM_S),
                                       random_vector(&random, -500, 500)};
        ActorId id = add_body(&world, body);
        run_steps(&world, 10);
        require(state_of(&world, id).centre_of_mass_cm.x < 0 && world.events.count > 0,
                "seed %d passed", (int)seed);
        free_world(&world);
    }
    mesh_destroy(sheet);
}

TEST(a_fast_ball_stays_in_a_closed_room)
{
    PhysicsWorld world = empty_world();
    for (int i = 0; i < 6; i++) {
        Vec3 axis = {i % 3 == 0, i % 3 == 1, i % 3 == 2};
        add_solid(&world, &MESH_BOX, vec3_scale(axis, i < 3 ? 100 : -100),
                  vec3_along((Vec3){201, 201, 201}, axis, -200), QUAT_IDENTITY);
    }
    BodyDefinition ball = body_at(BODY_SPHERE, (Vec3){0, 0, 0}, (Vec3){5, 5, 5});
    ball.velocity.linear_cm_s = vec3_scale(vec3_unit((Vec3){5, 3, 2}), FAST_CM_S);
    ball.restitution = 1;
    ball.friction = 0;
    ActorId id = add_body(&world, ball);
    for (int i = 0; i < 300; i++) {
        run_steps(&world, 1);
        assert_vec3_near(location_of(&world, id), 0, 0, 0, 98);
    }
    assert_near(vec3_length(velocity_of(&world, id)), FAST_CM_S, 200);
    free_world(&world);
}

TEST(fast_bodies_do_not_pass_each_other_or_drive_one_through_the_next)
{
    for (int shape = 0; shape < 5; shape++) {
        PhysicsWorld world = empty_world();
        for (int i = 0; i < 4; i++) {
            BodyDefinition body =
                body_at((BodyShape)shape, (Vec3){40 * i, 0, 0}, (Vec3){10, 10, 10});
            body.velocity.linear_cm_s.x = i == 0 ? FAST_CM_S : 0;
            add_body(&world, body);
        }
        add_solid(&world, &MESH_BOX, (Vec3){160, 0, 0}, (Vec3){1, 5000, 5000}, QUAT_IDENTITY);
        run_steps(&world, 1);
        for (ActorId id = 0; id < 4; id++)
            require(location_of(&world, id).x < (id < 3 ? location_of(&world, id + 1).x : 160) - 4,
                    "body %d of shape %d passed", id, shape);
        free_world(&world);
    }
}

TEST(a_near_miss_is_a_miss)
{
    for (int i = 0; i < 20; i++) {
        PhysicsWorld world = empty_world();
        add_solid(&world, &MESH_BOX, (Vec3){300 + 17 * i, 61, 0}, (Vec3){100, 100, 1000},
                  QUAT_IDENTITY);
        BodyDefinition body = body_at((BodyShape)(i % 5), (Vec3){0, 0, 0}, (Vec3){20, 20, 20});
        body.velocity.linear_cm_s.x = i < 10 ? FAST_CM_S : 1500;
        ActorId id = add_body(&world, body);
        run_steps(&world, 20);
        assert_near(velocity_of(&world, id).x, body.velocity.linear_cm_s.x, 0);
        assert_int_equal(world.events.count, 0);
        free_world(&world);
    }
}

TEST(what_is_behind_a_wall_neither_feels_a_hit_nor_turns_it)
{
    for (int i = 0; i < 20; i++) {
        PhysicsWorld world = world_with_floor();
        add_solid(&world, &MESH_BOX, (Vec3){0, 0, 500}, (Vec3){2, 5000, 1000}, QUAT_IDENTITY);
        BodyDefinition crate = body_at(BODY_BOX, (Vec3){50, 5 * i, 100}, (Vec3){60, 60, 200});
        crate.pose.rotation = quat_from_euler_deg(0, 0, 10 * i);
        ActorId hidden = add_body(&world, crate);
        run_steps(&world, 30);
        BodyDefinition ball = body_at(BODY_SPHERE, (Vec3){-40, -40, 100}, (Vec3){10, 10, 10});
        ball.velocity.linear_cm_s = (Vec3){7000, 7000, 0};
        ball.friction = 0;
        ActorId id = add_body(&world, ball);
        run_steps(&world, 1);
        assert_vec3_near(velocity_of(&world, id), 0, 7000, -GRAVITY / FRAMES_PER_SECOND, 1e-6);
        assert_true(state_of(&world, hidden).asleep);
        free_world(&world);
    }
}

TEST(a_large_hull_is_reduced_to_its_outermost_vertices)
{
    PhysicsWorld world = empty_world();
    BodyDefinition body = body_at(BODY_HULL, (Vec3){0, 0, 0}, (Vec3){68, 68, 192});
    body.mesh = pawn_mesh();
    assert_true(body.mesh->vertex_count > 2 * PHYSICS_HULL_VERTICES_MAX);
    add_body(&world, body);
    const Body *made = &world.physics->bodies.items[0];
    assert_int_equal(made->hull->vertex_count, PHYSICS_HULL_VERTICES_MAX);
    assert_vec3_near(made->bounds.min, -34, -34, -96, 4);
    assert_vec3_near(made->bounds.max, 34, 34, 96, 4);
    free_world(&world);
}

// Of boxes, of meshes in the shape of boxes, or of one sheet of triangles.
static void add_tiled_floor(PhysicsWorld *world, const Mesh *tile, const Mesh *sheet)
{
    if (!tile)
        add_solid(world, sheet, (Vec3){400, 0, 0}, (Vec3){1000, 1000, 1}, QUAT_IDENTITY);
    for (int x = 0; tile && x < 10; x++)
        for (int y = 0; y < 4; y++)
            add_solid(world, tile, (Vec3){100 * x - 50, 100 * y - 50, -10}, (Vec3){100, 100, 20},
                      QUAT_IDENTITY);
}

TEST(nothing_snags_on_seams_or_inner_edges)
{
    Mesh *sheet = grid_mesh(30);
    Mesh *block = mesh_create("block", MESH_BOX.vertices, 8, MESH_BOX.triangles, 12);
    const Mesh *tiles[] = {&MESH_BOX, block, NULL};
    for (int i = 0; i < 90; i++) {
        PhysicsWorld world = empty_world();
        add_tiled_floor(&world, tiles[i % 3], sheet);
        double speed = i % 2 ? 700 : 150, drop_cm = i >= 60 ? i - 30 : 0;
        BodyDefinition body =
            body_at((BodyShape)(i % 5), (Vec3){-30, 3, 20 + drop_cm}, (Vec3){40, 40, 40});
        body.pose.rotation = quat_from_euler_deg(0, 0, i < 30 ? 0 : i);
        body.friction = 0;
        body.velocity.linear_cm_s = (Vec3){speed, speed / 8, 0};
        ActorId id = add_body(&world, body);
        run_steps(&world, 30);
        require(vec3_distance(velocity_of(&world, id), body.velocity.linear_cm_s) < 1 &&
                    fabs(location_of(&world, id).z - 20) < 0.2,
                "case %d snagged", i);
        free_world(&world);
    }
    mesh_destroy(sheet);
    mesh_destroy(block);
}

TEST(a_body_slides_from_the_floor_up_a_ramp)
{
    for (int i = 0; i < 20; i++) {
        PhysicsWorld world = world_with_floor();
        add_solid(&world, &MESH_RAMP, (Vec3){600, 0, 100}, (Vec3){1000, 400, 200}, QUAT_IDENTITY);
        BodyDefinition body = body_at((BodyShape)(i % 5), (Vec3){-i, 0, 20}, (Vec3){40, 40, 40});
        body.friction = 0;
        body.velocity.linear_cm_s.x = 400;
        ActorId id = add_body(&world, body);
        run_steps(&world, 66);
        double rise_cm = location_of(&world, id).z - 20;
        require(fabs(rise_cm / (400 * 400 / (2 * GRAVITY)) - 0.95) < 0.07, "case %d rose %g cm", i,
                rise_cm);
        free_world(&world);
    }
}

TEST(a_body_that_overhangs_by_more_than_half_falls_off)
{
    for (int i = 0; i < 10; i++) {
        PhysicsWorld world = world_with_floor();
        add_solid(&world, &MESH_BOX, (Vec3){-100, 0, 50}, (Vec3){200, 200, 100}, QUAT_IDENTITY);
        ActorId id = add_body(&world, body_at((BodyShape)(i % 5), (Vec3){i < 5 ? -2 : 2, 0, 120},
                                              (Vec3){40, 40, 40}));
        run_steps(&world, 90);
        assert_near(location_of(&world, id).z, i < 5 ? 120 : 20, 1);
        free_world(&world);
    }
}

static double total_energy(const Physics *physics)
{
    double energy = 0;
    array_for_each (body, &physics->bodies) {
        Vec3 spin = basis_to_local(&body->shape.axes, body->spin_rad_s);
        energy +=
            body->mass_kg * (GRAVITY * body->origin_cm.z + vec3_square(body->velocity_cm_s) / 2) +
            vec3_dot(spin, tensor_apply(&body->inertia, spin)) / 2;
    }
    return energy;
}

// 24 bodies above a pit, whose floor is a box or a sheet of triangles.
static PhysicsWorld pile(uint64_t seed, const Mesh *sheet)
{
    Random random = random_seeded(seed, 0);
    PhysicsWorld world = sheet ? empty_world() : world_with_floor();
    if (sheet)
        add_solid(&world, sheet, (Vec3){0, 0, 0}, (Vec3){200, 200, 1}, QUAT_IDENTITY);
    for (int i = 0; i < 4; i++) {
        Quat turn = quat_from_euler_deg(0, 0, 90 * i);
        add_solid(&world, &MESH_BOX, vec3_scale(basis_from_quat(turn).forward, 95),
                  (Vec3){10, 200, 2000}, turn);
    }
    for (int i = 0; i < 24; i++) {
        int layer = i / 4;
        BodyDefinition body =
            random_body(&random, (Vec3){i & 1 ? 45 : -45, i & 2 ? 45 : -45, 50 + 90 * layer});
        body.velocity.linear_cm_s = random_vector(&random, -100, 100);
        body.velocity.angular_deg_s = random_vector(&random, -200, 200);
        body.restitution = i % 3 == 0 ? 0.5 : 0;
        add_body(&world, body);
    }
    return world;
}

// Pushing overlaps apart lifts bodies, so a step may add what lifting the pile by 2 mm would.
TEST(piles_lose_energy_stay_above_the_floor_and_settle)
{
    Mesh *sheet = grid_mesh(4);
    for (uint64_t seed = 0; seed < 8; seed++) {
        PhysicsWorld world = pile(seed, seed % 2 ? sheet : NULL);
        double least = total_energy(world.physics), weight = 0;
        array_for_each (body, &world.physics->bodies)
            weight += body->mass_kg * GRAVITY;
        for (int step = 0; step < 240; step++) {
            run_steps(&world, 1);
            double energy = total_energy(world.physics);
            require(energy < least + 0.2 * weight, "seed %d gained %g cm in step %d", (int)seed,
                    (energy - least) / weight, step);
            least = lesser(least, energy);
            array_for_each (body, &world.physics->bodies)
                require(body->bounds.min.z > (step < 200 ? -4 : -0.5),
                        "seed %d sank %g cm in step %d", (int)seed, -body->bounds.min.z, step);
        }
        array_for_each (body, &world.physics->bodies)
            assert_near(vec3_length(body->velocity_cm_s), 0, 30);
        free_world(&world);
    }
    mesh_destroy(sheet);
}

TEST(bodies_spawned_inside_each_other_part_gently)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        Random random = random_seeded(seed, 0);
        PhysicsWorld world = world_with_floor();
        for (int i = 0; i < 8; i++)
            add_body(&world, seed < 5
                                 ? body_at((BodyShape)seed, (Vec3){0, 0, 15}, (Vec3){40, 40, 40})
                                 : random_body(&random, (Vec3){0, 0, 15}));
        for (int step = 0; step < 300; step++) {
            run_steps(&world, 1);
            array_for_each (body, &world.physics->bodies)
                require(body->velocity_cm_s.z < 200 &&
                            vec3_length(vec3_flat(body->velocity_cm_s)) < 400,
                        "seed %d exploded in step %d", (int)seed, step);
        }
        int64_t work = 0;
        array_for_each (a, &world.physics->bodies) {
            assert_true(a->bounds.min.z > -0.5);
            for (const Body *b = a + 1; b < a_end; b++)
                require(shapes_separation(&a->shape, &b->shape, 1, &work).distance_cm > -1,
                        "seed %d still overlaps", (int)seed);
        }
        free_world(&world);
    }
}

static uint64_t state_hash(const Physics *physics)
{
    Hasher hasher = {0};
    physics_hash(physics, &hasher);
    return hasher_finish(&hasher);
}

TEST(a_copy_taken_mid_collapse_goes_on_to_the_same_bits)
{
    PhysicsWorld world = pile(1, NULL), branch = pile(1, NULL);
    run_steps(&world, 25);
    physics_destroy(branch.physics);
    branch.physics = physics_copy(world.physics);
    uint64_t midway = state_hash(world.physics);
    world.events.count = 0;
    run_steps(&world, 60);
    uint64_t end = state_hash(world.physics);
    int64_t work = physics_work(world.physics);
    size_t event_count = world.events.count;
    free_world(&world);

    assert_int_equal(state_hash(branch.physics), midway);
    scene_index(&branch.scene);
    run_steps(&branch, 60);
    assert_int_not_equal(end, midway);
    assert_int_equal(state_hash(branch.physics), end);
    assert_int_equal(physics_work(branch.physics), work);
    assert_int_equal(branch.events.count, event_count);
    free_world(&branch);
}

// Recordings depend on these bits. They are the same with every compiler and processor.
TEST(a_pile_ends_in_its_pinned_state)
{
    Mesh *sheet = grid_mesh(4);
    PhysicsWorld world = pile(2, sheet);
    run_steps(&world, 90);
    assert_int_equal(state_hash(world.physics), 0xd0b8f09f1e7a9cb4);
    free_world(&world);
    mesh_destroy(sheet);
}

// No direction may show the shapes farther apart than the answer does.
TEST(the_separation_of_any_two_shapes_is_along_the_best_direction)
{
    Random random = random_seeded(1, 0);
    for (int i = 0; i < 600; i++) {
        PhysicsWorld world = empty_world();
        for (int j = 0; j < 2; j++)
            add_body(&world, random_body(&random, random_vector(&random, -25, 25)));
        const Shape *a = &world.physics->bodies.items[0].shape,
                    *b = &world.physics->bodies.items[1].shape;
        int64_t work = 0;
        Separation found = shapes_separation(a, b, INFINITY, &work);
        for (int j = 0; j < 50; j++) {
            Vec3 direction =
                vec3_unit(vec3_along(found.normal, random_vector(&random, -1, 1), j / 20.0));
            double gap_cm = vec3_dot(direction, vec3_sub(shape_support(a, vec3_negate(direction)),
                                                         shape_support(b, direction)));
            // Cores round off the corners of boxes and cylinders.
            require(gap_cm < found.distance_cm + 0.4 && (j > 0 || gap_cm > found.distance_cm - 0.4),
                    "case %d: %g against %g", i, gap_cm, found.distance_cm);
        }
        free_world(&world);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_passes_a_thin_wall_at_100_metres_a_second),
        cmocka_unit_test(a_fast_ball_stays_in_a_closed_room),
        cmocka_unit_test(fast_bodies_do_not_pass_each_other_or_drive_one_through_the_next),
        cmocka_unit_test(a_near_miss_is_a_miss),
        cmocka_unit_test(what_is_behind_a_wall_neither_feels_a_hit_nor_turns_it),
        cmocka_unit_test(a_large_hull_is_reduced_to_its_outermost_vertices),
        cmocka_unit_test(nothing_snags_on_seams_or_inner_edges),
        cmocka_unit_test(a_body_slides_from_the_floor_up_a_ramp),
        cmocka_unit_test(a_body_that_overhangs_by_more_than_half_falls_off),
        cmocka_unit_test(piles_lose_energy_stay_above_the_floor_and_settle),
        cmocka_unit_test(bodies_spawned_inside_each_other_part_gently),
        cmocka_unit_test(a_copy_taken_mid_collapse_goes_on_to_the_same_bits),
        cmocka_unit_test(a_pile_ends_in_its_pinned_state),
        cmocka_unit_test(the_separation_of_any_two_shapes_is_along_the_best_direction),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
