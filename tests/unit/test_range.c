// The `range` course, as docs/reference/worlds.md describes it.
#include "common/sim/world.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/shipped.h"

static World *range(int64_t seed)
{
    Scene scene;
    scene_init(&scene);
    build_shipped("range", &scene, seed);
    World *world = world_create(&scene);
    world_spawn_pawn(world);
    return world;
}

static const Actor *actor_named(const World *world, const char *name)
{
    ActorId id = scene_find(&world->scene, name);
    require(id != ACTOR_NONE, "there is no %s", name);
    return &world->scene.actors.items[id];
}

TEST(a_frame_recorded_in_unreal_is_matched)
{
    World *world = range(1);
    const PawnState *pawn = &world->pawns.items[0].state;
    assert_vec3_near(pawn->position_cm, 100, 0, 98.15, 1e-9);
    assert_vec3_near(pawn->velocity_cm_s, 0, 0, 0, 0);
    assert_true(pawn->grounded);

    world_step(world, &(Action){.axes = {-0.34665014F, 0.93799450F, -1.62260473F}});
    assert_vec3_near(pawn->position_cm, 102.13446, -0.78882, 98.15, 0.01);
    assert_vec3_near(pawn->velocity_cm_s, 64.03376, -23.66465, 0, 0.01);
    assert_near(pawn->yaw_deg, 355.94349, 0.01);
    assert_vec3_near(pawn_goal_relative_cm(pawn, &world->scene), 2990.2994, 212.8569, 1.85, 0.01);
    world_destroy(world);
}

TEST(the_pieces_stand_where_the_table_says)
{
    static const struct {
        const char *name;
        Vec3 centre_cm, size_cm;
        double shift_cm;
    } PIECES[] = {
        {"floor", {1600, 0, -10}, {3400, 800, 20}},
        {"wall_left", {1600, -410, 125}, {3400, 20, 250}},
        {"wall_right", {1600, 410, 125}, {3400, 20, 250}},
        {"slalom_1", {700, 160, 90}, {120, 120, 180}, 30},
        {"slalom_2", {1050, -160, 90}, {120, 120, 180}, 30},
        {"slalom_3", {1400, 160, 90}, {120, 120, 180}, 30},
        {"hurdle", {1800, 0, 30}, {40, 650, 60}},
        {"target_alpha", {2940, 0, 170}, {20, 120, 120}},
    };
    for (size_t i = 0; i < COUNT_OF(PIECES); i++) {
        double least_cm = 0, most_cm = 0;
        for (int seed = 0; seed < 200; seed++) {
            World *world = range(seed);
            Bounds bounds = actor_named(world, PIECES[i].name)->bounds;
            Vec3 shift_cm = vec3_sub(bounds_centre(bounds), PIECES[i].centre_cm);
            assert_vec3_near(shift_cm, 0, shift_cm.y, 0, 0);
            assert_near(vec3_distance(vec3_sub(bounds.max, bounds.min), PIECES[i].size_cm), 0,
                        1e-9);
            least_cm = fmin(least_cm, shift_cm.y);
            most_cm = fmax(most_cm, shift_cm.y);
            world_destroy(world);
        }
        assert_near(least_cm, -0.95 * PIECES[i].shift_cm, 0.05 * PIECES[i].shift_cm);
        assert_near(most_cm, 0.95 * PIECES[i].shift_cm, 0.05 * PIECES[i].shift_cm);
    }
}

TEST(the_gate_spans_the_corridor_but_for_one_gap)
{
    for (int seed = -100; seed < 100; seed++) {
        World *world = range(seed);
        Bounds left = actor_named(world, "gate_left")->bounds;
        Bounds right = actor_named(world, "gate_right")->bounds;
        assert_vec3_near(left.min, 2360, -400, 0, 1e-9);
        assert_vec3_near(right.max, 2440, 400, 200, 1e-9);
        assert_vec3_near(vec3_sub(right.min, left.max), -80, 240, -200, 1e-9);
        assert_near(left.max.y + 120, 0, 100);
        world_destroy(world);
    }
}

TEST(crates_stand_by_the_walls_and_stop_nothing)
{
    World *world = range(3);
    int crates = 0;
    array_for_each (actor, &world->scene.actors) {
        if (strncmp(actor->name, "crate_", 6) != 0)
            continue;
        crates++;
        assert_int_equal(actor->flags, ACTOR_VISIBLE | ACTOR_CASTS_SHADOW);
        assert_near(fabs(actor->pose.location_cm.y), 360, 20);
    }
    assert_int_equal(crates, 6);
    world_destroy(world);
}

TEST(each_seed_has_its_own_course_hash)
{
    uint64_t hashes[200];
    for (int i = 0; i < 200; i++) {
        int64_t seed = i < 100 ? i - 50 : (int64_t)i << 32;
        World *world = range(seed), *again = range(seed);
        hashes[i] = world->course_hash;
        assert_int_equal(again->course_hash, hashes[i]);
        for (int j = 0; j < i; j++)
            assert_int_not_equal(hashes[j], hashes[i]);
        world_destroy(world);
        world_destroy(again);
    }
}

static void run(World *world, Action action, int frames)
{
    for (int i = 0; i < frames; i++)
        world_step(world, &action);
}

TEST(the_hurdle_must_be_jumped)
{
    World *world = range(1);
    const Pawn *pawn = &world->pawns.items[0];
    run(world, (Action){.move_forward = 1}, 120);
    assert_vec3_near(pawn->state.position_cm, 1780 - 34, 0, 98.15, 0.06);
    assert_true(pawn->collision);
    run(world, (Action){.move_forward = 1, .jump = true}, 25);
    assert_true(pawn->state.position_cm.x > 1820 + 34);
    world_destroy(world);
}

TEST(the_target_stops_shots_but_not_pawns)
{
    World *world = range(1);
    Pawn *pawn = &world->pawns.items[0];
    pawn->state.position_cm.x = 2700;
    run(world, (Action){.fire = true}, 1);
    assert_int_equal(pawn->last_shot_actor, scene_find(&world->scene, "target_alpha"));
    assert_true(pawn->target_hit);
    for (int i = 0; i < 30; i++) {
        run(world, (Action){.move_forward = 1}, 1);
        assert_false(pawn->collision);
    }
    assert_int_equal(pawn->end_reason, END_GOAL);
    assert_near(pawn->state.position_cm.x, 3000 - 34 + 10, 10);
    assert_vec3_near(world->scene.goal_size_cm, 200, 600, 250, 0);
    world_destroy(world);
}

TEST(standing_still_times_out_after_a_minute)
{
    World *world = range(1);
    run(world, (Action){0}, 1799);
    assert_int_equal(world->pawns.items[0].end_reason, END_NONE);
    run(world, (Action){0}, 1);
    assert_int_equal(world->pawns.items[0].end_reason, END_TIMEOUT);
    world_destroy(world);
}

TEST(backing_off_the_floor_ends_in_a_fall)
{
    World *world = range(1);
    const Pawn *pawn = &world->pawns.items[0];
    while (pawn->end_reason == END_NONE) {
        assert_true(pawn->state.position_cm.z >= -300);
        run(world, (Action){.move_forward = -1}, 1);
    }
    assert_int_equal(pawn->end_reason, END_FELL);
    assert_true(pawn->state.position_cm.z < -300);
    world_destroy(world);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_recorded_in_unreal_is_matched),
        cmocka_unit_test(the_pieces_stand_where_the_table_says),
        cmocka_unit_test(the_gate_spans_the_corridor_but_for_one_gap),
        cmocka_unit_test(crates_stand_by_the_walls_and_stop_nothing),
        cmocka_unit_test(each_seed_has_its_own_course_hash),
        cmocka_unit_test(the_hurdle_must_be_jumped),
        cmocka_unit_test(the_target_stops_shots_but_not_pawns),
        cmocka_unit_test(standing_still_times_out_after_a_minute),
        cmocka_unit_test(backing_off_the_floor_ends_in_a_fall),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
