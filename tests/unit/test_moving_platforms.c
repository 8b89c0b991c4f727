// Moving solids, and the pawns that they carry and push.
#include "common/sim/sweep.h"
#include "common/sim/world.h"
#include "server/golden/test_meshes.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"

#define REST_CM 98.15
#define MOVER 1

static World *world;
static const Pawn *pawn;
static Vec3 step_cm; // of the mover, each frame
static double turn_deg;

static void move_mover(void *unused, World *ticked)
{
    (void)unused;
    Pose pose = ticked->scene.actors.items[MOVER].pose;
    pose.location_cm = vec3_add(pose.location_cm, step_cm);
    if (turn_deg != 0)
        pose.rotation = quat_from_euler_deg(0, 0, turn_deg * (ticked->frame + 1));
    world_move_actor(ticked, MOVER, pose);
}

static int tear_down(void **state)
{
    (void)state;
    if (world)
        world_destroy(world);
    world = NULL;
    return 0;
}

// A floor, and a mover. The pawn stands on the origin at the given height.
static void begin(Vec3 centre_cm, Vec3 size_cm, double ground_cm)
{
    tear_down(NULL);
    Scene scene;
    scene_init(&scene);
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){20000, 20000, 20});
    add_solid(&scene, &MESH_BOX, centre_cm, size_cm);
    array_push(&scene.starts, (Start){{0, 0, ground_cm + REST_CM}, 0});
    scene.goal_cm = (Vec3){9000, 0, 0};
    world = world_create(&scene);
    tick_delegate_add(&world->on_tick, move_mover, NULL);
    world_spawn_pawn(world);
    pawn = &world->pawns.items[0];
    step_cm = (Vec3){0};
    turn_deg = 0;
}

static void begin_on_platform(void)
{
    begin((Vec3){0, 0, 490}, (Vec3){300, 300, 20}, 500);
}

static void add_wall(const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm)
{
    Scene spare = {0};
    world_spawn_actor(world, add_solid(&spare, mesh, centre_cm, size_cm));
    scene_free(&spare);
}

static void hold(Action action, int frames)
{
    for (int i = 0; i < frames; i++) {
        world_step(world, &action);
        array_for_each (actor, &world->scene.actors)
            require(!sweep_overlaps(actor, pawn->state.position_cm), "inside actor %td at frame %d",
                    actor - world->scene.actors.items, world->frame);
    }
}

TEST(a_platform_carries_its_rider_in_the_frame_that_it_moves)
{
    const Vec3 steps_cm[] = {{0, 0, 3},   {0, 0, -3}, {0, 0, 120},
                             {0, 0, -60}, {7, -4, 0}, {90, 0, 50}};
    for (size_t i = 0; i < COUNT_OF(steps_cm); i++) {
        begin_on_platform();
        step_cm = steps_cm[i];
        for (int frame = 1; frame <= 7; frame++) {
            hold((Action){0}, 1);
            assert_vec3_near(pawn->state.position_cm, frame * step_cm.x, frame * step_cm.y,
                             500 + REST_CM + frame * step_cm.z, 1e-6);
            assert_true(pawn->state.grounded && !pawn->collision);
        }
    }
}

TEST(a_turning_platform_turns_its_rider)
{
    begin((Vec3){-100, 0, 490}, (Vec3){300, 300, 20}, 500);
    turn_deg = 3;
    hold((Action){0}, 30);
    assert_vec3_near(pawn->state.position_cm, -100, 100, 500 + REST_CM, 1e-6);
    assert_near(pawn->state.yaw_deg, 90, 1e-6);
}

TEST(a_jump_lands_where_it_left_a_moving_platform)
{
    const Vec3 steps_cm[] = {{10, 0, 0}, {0, 0, 15}, {0, 0, -8}};
    for (size_t i = 0; i < COUNT_OF(steps_cm); i++) {
        begin_on_platform();
        step_cm = steps_cm[i];
        const Vec3 *platform_cm = &world->scene.actors.items[MOVER].pose.location_cm;
        hold((Action){.jump = true}, 1);
        hold((Action){0}, 15);
        assert_near(pawn->state.position_cm.z - platform_cm->z, 10 + REST_CM + 138, 2);
        hold((Action){0}, 25);
        assert_true(pawn->state.grounded);
        assert_vec3_near(vec3_sub(pawn->state.position_cm, *platform_cm), 0, 0, 10 + REST_CM, 12);
    }
}

TEST(a_wall_wipes_a_rider_off_and_a_sinking_lift_leaves_it_on_the_floor)
{
    begin_on_platform();
    add_wall(&MESH_BOX, (Vec3){100, 0, 700}, (Vec3){2, 900, 380});
    step_cm.x = 10;
    hold((Action){0}, 90);
    assert_true(pawn->state.position_cm.x < 100);
    assert_near(pawn->state.position_cm.z, REST_CM, 1e-3);

    begin_on_platform();
    step_cm.z = -7;
    hold((Action){0}, 100);
    assert_vec3_near(pawn->state.position_cm, 0, 0, REST_CM, 1e-3);
}

TEST(a_door_pushes_a_pawn_however_thin_and_fast_it_is)
{
    for (int speed_cm = 4; speed_cm < 150; speed_cm *= 3) {
        begin((Vec3){-40, 0, 150}, (Vec3){1, 400, 300}, 0);
        step_cm.x = speed_cm;
        hold((Action){0}, 10);
        assert_vec3_near(pawn->state.position_cm, -40 + 10 * speed_cm + 34.5, 0, REST_CM, 0.1);
        assert_true(pawn->collision);
    }
}

TEST(a_closing_door_squeezes_a_pawn_aside_and_never_through_the_wall)
{
    begin((Vec3){-200, 0, 150}, (Vec3){300, 20, 300}, 0);
    add_wall(&MESH_BOX, (Vec3){100, 0, 150}, (Vec3){1, 900, 300});
    step_cm.x = 5;
    hold((Action){0}, 60);
    assert_true(pawn->state.position_cm.x < 66);
    assert_near(fabs(pawn->state.position_cm.y), 44, 3);
}

TEST(a_lift_that_comes_down_on_a_pawn_does_not_press_it_through_the_floor)
{
    begin((Vec3){30, 0, 300}, (Vec3){200, 200, 20}, 0);
    step_cm.z = -5;
    hold((Action){0}, 58);
    assert_vec3_near(pawn->state.position_cm, -104, 0, REST_CM, 1);
}

TEST(a_solid_that_appears_on_a_pawn_leaves_it_at_the_nearest_free_place)
{
    begin((Vec3){5000, 0, 0}, (Vec3){400, 400, 400}, 0);
    step_cm = (Vec3){-5000, 120, 200};
    hold((Action){0}, 1);
    assert_vec3_near(pawn->state.position_cm, 0, -114, REST_CM, 0.1);

    begin((Vec3){5000, 0, 0}, (Vec3){1, 1, 1}, 0);
    add_wall(&MESH_BOX, (Vec3){0, 0, 50}, (Vec3){2000, 2000, 100});
    hold((Action){0}, 1);
    assert_vec3_near(pawn->state.position_cm, 0, 0, 100 + REST_CM, 0.1);

    Mesh *ball = shape_ball(24, 12);
    begin((Vec3){5000, 0, 0}, (Vec3){1, 1, 1}, 0);
    add_wall(ball, (Vec3){100, 0, 100}, (Vec3){1000, 1000, 1000});
    hold((Action){0}, 1);
    assert_vec3_near(pawn->state.position_cm, -434, 0, REST_CM, 8);
    tear_down(NULL);
    mesh_destroy(ball);
}

TEST(a_teleported_platform_leaves_its_rider_behind)
{
    begin_on_platform();
    step_cm.x = 1000;
    hold((Action){0}, 60);
    assert_vec3_near(pawn->state.position_cm, 0, 0, REST_CM, 1e-3);
}

TEST(no_mover_puts_a_pawn_inside_anything_or_out_of_a_closed_room)
{
    for (uint64_t seed = 0; seed < 60; seed++) {
        Player player = {.random = random_seeded(seed, 0)};
        begin((Vec3){200, 0, 100}, random_vec3(&player.random, 10, 300), 0);
        add_wall(&MESH_BOX, (Vec3){0, 0, 400}, (Vec3){700, 700, 1});
        for (int side = -1; side <= 1; side += 2) {
            add_wall(&MESH_BOX, (Vec3){side * 300, 0, 200}, (Vec3){1, 700, 400});
            add_wall(&MESH_BOX, (Vec3){0, side * 300, 200}, (Vec3){700, 1, 400});
        }
        turn_deg = (double)(seed % 3) * 4;
        for (int frame = 0; frame < 400; frame++) {
            if (frame % 20 == 0) {
                Vec3 aim_cm =
                    vec3_add(pawn->state.position_cm, random_vec3(&player.random, -150, 150));
                Vec3 way_cm = vec3_sub(aim_cm, world->scene.actors.items[MOVER].pose.location_cm);
                step_cm = vec3_scale(way_cm, 0.05);
            }
            hold(player_act(&player), 1);
            assert_vec3_near(pawn->state.position_cm, 0, 0, 200, 266);
            assert_true(pawn->state.position_cm.z > 95);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_platform_carries_its_rider_in_the_frame_that_it_moves),
        cmocka_unit_test(a_turning_platform_turns_its_rider),
        cmocka_unit_test(a_jump_lands_where_it_left_a_moving_platform),
        cmocka_unit_test(a_wall_wipes_a_rider_off_and_a_sinking_lift_leaves_it_on_the_floor),
        cmocka_unit_test(a_door_pushes_a_pawn_however_thin_and_fast_it_is),
        cmocka_unit_test(a_closing_door_squeezes_a_pawn_aside_and_never_through_the_wall),
        cmocka_unit_test(a_lift_that_comes_down_on_a_pawn_does_not_press_it_through_the_floor),
        cmocka_unit_test(a_solid_that_appears_on_a_pawn_leaves_it_at_the_nearest_free_place),
        cmocka_unit_test(a_teleported_platform_leaves_its_rider_behind),
        cmocka_unit_test(no_mover_puts_a_pawn_inside_anything_or_out_of_a_closed_room),
    };
    return cmocka_run_group_tests(tests, NULL, tear_down);
}
