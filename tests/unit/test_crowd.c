// Pawns of a shared world never overlap, and each is in the pictures of its neighbours.
#include "common/render/renderer.h"
#include "common/sim/sweep.h"
#include "common/sim/world.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"

#define APART_CM (2 * CAPSULE_RADIUS_CM - 1e-5)
#define STANDING_CM 98.15

// A floor between four walls, with one start in the middle.
static World *make_room(double length_cm, double width_cm, int32_t sim_version)
{
    Scene scene;
    scene_init(&scene);
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){length_cm + 99, width_cm + 99, 20});
    for (int side = -1; side <= 1; side += 2) {
        add_solid(&scene, &MESH_BOX, (Vec3){side * (length_cm / 2 + 20), 0, 2000},
                  (Vec3){40, width_cm + 80, 4000});
        add_solid(&scene, &MESH_BOX, (Vec3){0, side * (width_cm / 2 + 20), 2000},
                  (Vec3){length_cm + 80, 40, 4000});
    }
    array_push(&scene.starts, (Start){{0, 0, STANDING_CM}});
    World *world = world_create(&scene);
    world->goal_ends = false;
    world->sim_version = sim_version;
    return world;
}

static void add_pawns(World *world, int count)
{
    for (int i = 0; i < count; i++)
        world_enter_pawn(world, world_join_pawn(world));
}

// Between the axes of the nearest two that are side by side.
static double least_distance_cm(const World *world)
{
    double least_cm = INFINITY;
    array_for_each (pawn, &world->pawns) {
        for (const Pawn *other = world->pawns.items; other < pawn; other++) {
            Vec3 offset = vec3_sub(pawn->state.position_cm, other->state.position_cm);
            if (fabs(offset.z) < 2 * CAPSULE_HALF_HEIGHT_CM)
                least_cm = lesser(least_cm, vec3_length(vec3_flat(offset)));
        }
    }
    return least_cm;
}

// Each pawn pushes toward the place, with some noise. Returns the least distance in any frame.
static double press_toward(World *world, Vec3 place_cm, uint64_t seed, int frames)
{
    Random random = random_seeded(seed, 0);
    double least_cm = INFINITY;
    for (int frame = 0; frame < frames; frame++) {
        Action actions[WORLD_PAWNS_MAX];
        array_for_each (pawn, &world->pawns) {
            Vec3 way = vec3_unit(vec3_flat(vec3_sub(place_cm, pawn->state.position_cm)));
            Basis facing = basis_from_view(0, pawn->state.yaw_deg);
            way = basis_to_local(&facing, way);
            actions[pawn->id] =
                (Action){.move_right = (float)(way.y + random_between(&random, -0.5, 0.5)) / 1.5F,
                         .move_forward = (float)way.x,
                         .jump = random_chance(&random, 0.02)};
        }
        world_step(world, actions);
        least_cm = lesser(least_cm, least_distance_cm(world));
        array_for_each (pawn, &world->pawns)
            for (ActorId wall = 0; wall < 5; wall++)
                require(!sweep_overlaps(&world->scene.actors.items[wall], pawn->state.position_cm),
                        "seed %d, frame %d: pawn %d is in a wall", (int)seed, frame, pawn->id);
    }
    return least_cm;
}

static double crowd_a_corner(uint64_t seed, int32_t sim_version)
{
    World *world = make_room(1500, 80 + 90 * (double)seed, sim_version);
    add_pawns(world, MATCH_SEATS_MAX);
    for (PawnId id = 0; id < MATCH_SEATS_MAX; id++)
        world_place_pawn(world, id,
                         &(PawnState){{80 * id - 600, 0, STANDING_CM}, .grounded = true});
    double least_cm = press_toward(world, (Vec3){900, 500, 0}, seed, 150);
    world_destroy(world);
    return least_cm;
}

TEST(a_crowd_that_presses_into_a_corner_or_a_corridor_stays_apart)
{
    for (uint64_t seed = 0; seed < 6; seed++)
        require(crowd_a_corner(seed, SIM_VERSION) >= APART_CM, "seed %d", (int)seed);
    assert_true(crowd_a_corner(3, 1) < 60);
}

TEST(those_who_share_a_start_begin_apart_and_on_the_ground)
{
    World *world = make_room(600, 600, SIM_VERSION);
    add_pawns(world, MATCH_SEATS_MAX);
    assert_true(least_distance_cm(world) >= APART_CM);
    assert_vec3_near(world->pawns.items[0].state.position_cm, 0, 0, STANDING_CM, 0.01);
    array_for_each (pawn, &world->pawns) {
        assert_near(pawn->state.position_cm.z, STANDING_CM, 0.01);
        assert_true(vec3_length(vec3_flat(pawn->state.position_cm)) < 250);
    }
    world_destroy(world);
}

static void teleport_onto_pawn_0(void *random, World *world)
{
    PawnId id = 1 + (PawnId)(random_next(random) % (world->pawns.count - 1));
    world_place_pawn(world, id, &world->pawns.items[0].state);
}

TEST(a_teleport_onto_another_pawn_parts_them_within_the_frame)
{
    for (int is_late = 0; is_late < 2; is_late++) {
        World *world = make_room(500, 400, SIM_VERSION);
        Random random = random_seeded(1, 1);
        add_pawns(world, 12);
        tick_delegate_add(is_late ? &world->on_pawns_moved : &world->on_tick, teleport_onto_pawn_0,
                          &random);
        assert_true(press_toward(world, (Vec3){400, 400, 0}, 1, 120) >= APART_CM);
        world_destroy(world);
    }
}

// It slides to and fro, turns and rises, so it carries pawns and sweeps them against the walls.
static void move_platform(void *id, World *world)
{
    double swing = sin_cos_deg(world->frame * 4.0).sin;
    Pose pose = pose_at((Vec3){250 * swing, 0, 10 + 50 * swing * swing});
    pose.rotation = quat_from_euler_deg(0, 0, world->frame * 2.0);
    world_move_actor(world, *(ActorId *)id, pose);
}

TEST(pawns_on_and_beside_a_moving_platform_stay_apart)
{
    for (uint64_t seed = 0; seed < 3; seed++) {
        World *world = make_room(900, 600, SIM_VERSION);
        ActorId platform = (ActorId)world->scene.actors.count;
        add_solid(&world->scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){250, 250, 20});
        world_seal(world);
        tick_delegate_add(&world->on_tick, move_platform, &platform);
        add_pawns(world, MATCH_SEATS_MAX);
        require(press_toward(world, (Vec3){200 * (double)seed, 0, 0}, seed, 150) >= APART_CM,
                "seed %d", (int)seed);
        world_destroy(world);
    }
}

TEST(in_a_shaft_for_one_the_second_stays_on_top)
{
    World *world = make_room(80, 80, SIM_VERSION);
    add_pawns(world, 2);
    world_place_pawn(world, 1, &(PawnState){{0, 0, 900}});
    assert_true(press_toward(world, (Vec3){1, 0, 0}, 0, 90) >= APART_CM);
    world_destroy(world);
}

TEST(one_who_stands_still_is_not_shoved_by_a_crowd)
{
    World *world = make_room(3000, 3000, SIM_VERSION);
    add_pawns(world, 7);
    for (PawnId id = 1; id < 7; id++)
        world_place_pawn(world, id, &(PawnState){{-100.0 * id, 0, STANDING_CM}, .grounded = true});
    Action actions[7] = {0};
    for (PawnId id = 1; id < 7; id++)
        actions[id].move_forward = 1;
    for (int frame = 0; frame < 90; frame++) {
        world_step(world, actions);
        assert_true(least_distance_cm(world) >= APART_CM);
    }
    assert_near(world->pawns.items[0].state.position_cm.x, 0, 1);
    world_destroy(world);
}

// Counts the pixels of each body in pawn 0's view.
static void look(const World *world, int32_t render_version, int pixels[2])
{
    Renderer *renderer = renderer_create(render_best_path());
    Image image = image_create(32, 18);
    image_add_sensors(&image, SENSOR_BIT(SENSOR_SEGMENTATION));
    renderer_set_version(renderer, render_version);
    renderer_draw(renderer, &world->scene, pawn_camera(&world->pawns.items[0].state), &image);
    for (int id = 0; id < 2; id++) {
        pixels[id] = 0;
        for (int i = 0; i < image.width * image.height; i++)
            pixels[id] += image.segments[i] == world->pawns.items[id].body + 1;
    }
    image_free(&image);
    renderer_destroy(renderer);
}

TEST(a_neighbour_is_seen_however_it_is_turned_and_ones_own_body_is_not)
{
    int vanished_in_version_1 = 0, pixels[2];
    for (int yaw_deg = 0; yaw_deg < 90; yaw_deg += 15) {
        World *world = make_room(600, 600, 1);
        add_pawns(world, 2);
        // As close as version 1 lets them come.
        world_place_pawn(world, 0, &(PawnState){{0, 0, STANDING_CM}, .yaw_deg = 45});
        PawnState other = {{40, 40, STANDING_CM}, .yaw_deg = yaw_deg};
        world_move_actor(world, world->pawns.items[0].body,
                         pawn_body_pose(&world->pawns.items[0].state));
        world_move_actor(world, world->pawns.items[1].body, pawn_body_pose(&other));
        look(world, RENDER_VERSION, pixels);
        assert_int_equal(pixels[0], 0);
        assert_true(pixels[1] > 100);
        look(world, 1, pixels);
        vanished_in_version_1 += pixels[1] == 0;
        world_destroy(world);
    }
    assert_true(vanished_in_version_1 > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_crowd_that_presses_into_a_corner_or_a_corridor_stays_apart),
        cmocka_unit_test(those_who_share_a_start_begin_apart_and_on_the_ground),
        cmocka_unit_test(a_teleport_onto_another_pawn_parts_them_within_the_frame),
        cmocka_unit_test(pawns_on_and_beside_a_moving_platform_stay_apart),
        cmocka_unit_test(in_a_shaft_for_one_the_second_stays_on_top),
        cmocka_unit_test(one_who_stands_still_is_not_shoved_by_a_crowd),
        cmocka_unit_test(a_neighbour_is_seen_however_it_is_turned_and_ones_own_body_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
