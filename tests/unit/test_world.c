// A world's step: shots, reward, ends, snapshots, hashes and delegates.
#include "common/base/text.h"
#include "common/sim/world.h"
#include "server/golden/test_meshes.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"

#define WORLD_TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

enum {
    FLOOR,
    TARGET,
    WALL
};

static World *world;
static Shot last_shot;
static char diary[64];

// The goal is straight ahead of the first start, level with the pawn. The wall is to its right.
static void build(Scene *scene)
{
    scene_init(scene);
    add_solid(scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){4000, 4000, 20});
    add_solid(scene, &MESH_BOX, (Vec3){1510, 0, 160}, (Vec3){20, 100, 100})->flags =
        ACTOR_BLOCKS_SHOTS | ACTOR_TARGET;
    add_solid(scene, &MESH_BOX, (Vec3){0, 510, 100}, (Vec3){400, 20, 200});
    array_push(&scene->starts, (Start){{0, 0, 96}, 0});
    array_push(&scene->starts, (Start){{0, 100, 96}, -270});
    scene->goal_cm = (Vec3){1000, 0, 98.15};
    scene->goal_size_cm = (Vec3){100, 100, 100};
    scene->time_limit_frames = 100;
}

static World *world_with_pawns(int count)
{
    Scene scene;
    build(&scene);
    World *made = world_create(&scene);
    for (int i = 0; i < count; i++)
        world_spawn_pawn(made);
    return made;
}

static void keep_shot(void *unused, const Shot *shot)
{
    (void)unused;
    last_shot = *shot;
}

static int set_up(void **state)
{
    (void)state;
    world = world_with_pawns(1);
    shot_delegate_add(&world->on_shot, keep_shot, NULL);
    diary[0] = '\0';
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    world_destroy(world);
    return 0;
}

// Every pawn takes the action. Returns the first.
static const Pawn *step(Action action)
{
    world_step(world, (Action[]){action, action, action});
    return &world->pawns.items[0];
}

TEST(a_shot_leaves_the_eye_before_the_move_and_the_look)
{
    step((Action){.move_right = 1, .look_yaw = 36, .jump = true, .fire = true});
    assert_vec3_near(last_shot.ray.origin_cm, 0, 0, 162.15, 1e-9);
    assert_vec3_near(last_shot.hit.point_cm, 1500, 0, 162.15, 1e-9);
    assert_near(last_shot.hit.distance_cm, 1500, 1e-9);
    assert_int_equal(last_shot.hit.actor, TARGET);
}

TEST(shots_are_numbered_and_any_solid_is_a_hit)
{
    static const ActorId HITS[] = {TARGET, WALL, ACTOR_NONE, ACTOR_NONE};
    for (int i = 0; i < 4; i++) {
        step((Action){.fire = true});
        const Pawn *pawn = step((Action){.look_yaw = 36});
        assert_int_equal(last_shot.shot_id, i);
        assert_int_equal(last_shot.hit.actor, HITS[i]);
        assert_int_equal(pawn->last_shot_actor, HITS[i]);
        assert_int_equal(pawn->shots_fired, i + 1);
        assert_int_equal(pawn->shots_hit, MIN(i + 1, 2));
    }
    assert_near(last_shot.hit.distance_cm, 10000, 0);
    assert_vec3_near(last_shot.hit.point_cm, 0, -10000, 162.15, 1e-9);
}

TEST(only_the_first_hit_on_the_target_is_rewarded)
{
    step((Action){.look_pitch = 18});
    assert_near(step((Action){.look_pitch = -18, .fire = true})->reward, 0, 0);
    assert_vec3_near(last_shot.hit.point_cm, 162.15, 0, 0, 1e-9);
    assert_near(step((Action){.fire = true})->reward, 1, 0);
    assert_near(step((Action){.fire = true})->reward, 0, 0);
}

TEST(reward_is_metres_gained_and_ten_for_touching_the_goal)
{
    const Pawn *pawn = step((Action){.move_forward = -1});
    assert_near(pawn->reward, -2048.0 / 900 / 100, 1e-12);
    while (pawn->end_reason == END_NONE) {
        double before_cm = pawn->state.position_cm.x;
        step((Action){.move_forward = 1});
        bool touches = pawn->state.position_cm.x >= 950 - 34;
        assert_int_equal(pawn->end_reason, touches ? END_GOAL : END_NONE);
        assert_near(pawn->reward, (pawn->state.position_cm.x - before_cm) / 100 + 10 * touches,
                    1e-9);
    }
}

TEST(each_pawn_has_its_own_start_frames_shots_and_time_limit)
{
    for (int i = 0; i < 10; i++)
        step((Action){.fire = true});
    assert_int_equal(world_spawn_pawn(world), 1);
    const Pawn *pawns = world->pawns.items;
    assert_vec3_near(pawns[1].state.position_cm, 0, 100, 98.15, 1e-9);
    assert_near(pawns[1].state.yaw_deg, 90, 0);
    step((Action){.fire = true});
    assert_ptr_equal(last_shot.shooter, &pawns[1]);
    assert_int_equal(last_shot.shot_id, 0);
    assert_int_equal(pawns[1].frame, 0);
    while (world->frame < 115) {
        step((Action){0});
        assert_int_equal(pawns[0].end_reason, world->frame >= 99 ? END_TIMEOUT : END_NONE);
        assert_int_equal(pawns[1].end_reason, world->frame >= 109 ? END_TIMEOUT : END_NONE);
    }
}

TEST(pawns_without_bodies_do_not_disturb_each_other)
{
    World *crowded = world_with_pawns(WORLD_PAWNS_MAX);
    Player player = {.random = random_seeded(1, 0)};
    for (int frame = 0; frame < 100; frame++) {
        Action actions[WORLD_PAWNS_MAX];
        for (int i = 0; i < WORLD_PAWNS_MAX; i++)
            actions[i] = player_act(&player);
        world_step(crowded, actions);
        const Pawn *alone = step(actions[62]), *among = &crowded->pawns.items[62];
        assert_near(vec3_distance(alone->state.position_cm, among->state.position_cm), 0, 0);
        assert_int_equal(alone->shots_hit, among->shots_hit);
    }
    world_destroy(crowded);
}

TEST(an_ended_pawn_keeps_its_reason_and_leaves_at_the_next_step)
{
    Snapshot snapshot = {0};
    world_spawn_pawn(world);
    world_end_pawn(world, 0, END_MANUAL_ABORT);
    world_end_pawn(world, 0, END_IO_ERROR);
    world_snapshot(world, -1, &snapshot);
    assert_non_null(snapshot_find_pawn(&snapshot, 0));
    const Pawn *pawn = step((Action){.move_forward = 1, .fire = true});
    assert_string_equal(END_REASON_NAMES[pawn->end_reason], "manual_abort");
    assert_true(pawn->state.position_cm.x == 0 && pawn->shots_fired == 0);
    world_snapshot(world, -1, &snapshot);
    assert_null(snapshot_find_pawn(&snapshot, 0));
    assert_non_null(snapshot_find_pawn(&snapshot, 1));
    snapshot_free(&snapshot);
}

static void move_wall_on_frame_2(void *location_cm, World *ticked)
{
    if (ticked->frame == 2)
        world_move_actor(ticked, WALL, pose_at(*(Vec3 *)location_cm));
}

TEST(a_moved_actor_is_hit_in_that_frame_and_appears_in_snapshots)
{
    tick_delegate_add(&world->on_tick, move_wall_on_frame_2, &(Vec3){700, 0, 100});
    for (int frame = 0; frame < 4; frame++)
        assert_int_equal(step((Action){.fire = true})->last_shot_actor, frame < 2 ? TARGET : WALL);

    Snapshot snapshot = {0};
    world_snapshot(world, 2, &snapshot);
    assert_int_equal(snapshot.actors.count, 0);
    world_snapshot(world, 1, &snapshot);
    assert_int_equal(snapshot.world_frame, 3);

    Scene copy, built;
    build(&copy);
    build(&built);
    assert_true(snapshot_apply(&snapshot, &copy, NULL));
    assert_vec3_near(copy.actors.items[WALL].bounds.min, 500, -10, 0, 0);
    array_push(&snapshot.actors, (ActorSnapshot){3, pose_at((Vec3){0})});
    assert_false(snapshot_apply(&snapshot, &copy, NULL));
    scene_rewind(&copy, &built);
    assert_int_equal(scene_course_hash(&copy), world->course_hash);
    scene_free(&copy);
    snapshot_free(&snapshot);
    scene_free(&built);
}

TEST(the_state_hash_covers_where_actors_have_moved)
{
    World *other = world_with_pawns(1);
    tick_delegate_add(&world->on_tick, move_wall_on_frame_2, &(Vec3){700, 0, 100});
    tick_delegate_add(&other->on_tick, move_wall_on_frame_2, &(Vec3){700, 1e-9, 100});
    for (int frame = 0; frame < 5; frame++) {
        step((Action){0});
        world_step(other, &(Action){0});
        assert_int_equal(world->state_hash == other->state_hash, frame < 2);
    }
    world_destroy(other);
}

TEST(a_changed_action_changes_that_frames_hash_even_without_effect)
{
    static const Action CHANGES[] = {
        {.move_right = 1e-30F},  {.move_forward = 1e-30F}, {.look_yaw = -1e-30F},
        {.look_pitch = -1e-30F}, {.jump = true},           {.fire = true},
    };
    step((Action){.jump = true});
    uint64_t first_hash = world->state_hash;
    Vec3 position_cm = step((Action){0})->state.position_cm;
    for (size_t i = 0; i < COUNT_OF(CHANGES); i++) {
        World *other = world_with_pawns(1);
        world_step(other, &(Action){.jump = true});
        assert_int_equal(other->state_hash, first_hash);
        world_step(other, &CHANGES[i]);
        assert_near(vec3_distance(other->pawns.items[0].state.position_cm, position_cm), 0, 1e-20);
        assert_int_not_equal(other->state_hash, world->state_hash);
        world_destroy(other);
    }
}

TEST(the_course_hash_covers_every_part_of_the_scene)
{
    Scene *scene = &world->scene;
    Actor *wall = &scene->actors.items[WALL];
    void *parts[] = {wall->name,
                     &wall->size_cm.z,
                     &wall->material.color.b,
                     &wall->flags,
                     &wall->material.checker_cm,
                     &wall->pose.location_cm.y,
                     &wall->pose.rotation.w,
                     &wall->pose.scale.x,
                     &scene->starts.items[1].yaw_deg,
                     &scene->sky.ambient,
                     &scene->goal_cm.x,
                     &scene->goal_size_cm.y,
                     &scene->time_limit_frames};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        *(uint8_t *)parts[i] ^= 1;
        assert_int_not_equal(scene_course_hash(scene), world->course_hash);
        *(uint8_t *)parts[i] ^= 1;
    }
    Mesh *ball = shape_ball(6, 4), *torus = shape_torus(6, 4);
    assert_string_equal(ball->name, torus->name);
    wall->mesh = ball;
    uint64_t with_ball = scene_course_hash(scene);
    wall->mesh = torus;
    assert_int_not_equal(scene_course_hash(scene), with_ball);
    mesh_destroy(ball);
    mesh_destroy(torus);
}

static void note(const char *word, int number)
{
    size_t used = strlen(diary);
    text_format(diary + used, sizeof diary - used, "%s%d ", word, number);
}

static void note_pawn(void *word, const Pawn *pawn)
{
    note(word, pawn->id);
}

static void note_shot(void *word, const Shot *shot)
{
    note(word, shot->shooter->id);
}

static void note_move(void *word, const ActorMove *move)
{
    note(word, move->actor);
}

static void note_tick(void *word, World *ticked)
{
    note(word, ticked->frame);
    world_move_actor(ticked, WALL, pose_at((Vec3){0, 900, 0}));
}

static void second_pawn_wins(void *unused, EndQuery *verdict)
{
    (void)unused;
    if (verdict->pawn->id == 1)
        verdict->ending.reason = END_GOAL;
}

TEST(delegates_report_a_step_in_order_and_may_end_an_episode)
{
    tick_delegate_add(&world->on_tick, note_tick, "tick");
    pawn_delegate_add(&world->on_pawn_spawned, note_pawn, "spawn");
    pawn_delegate_add(&world->on_pawn_ended, note_pawn, "end");
    shot_delegate_add(&world->on_shot, note_shot, "shot");
    actor_move_delegate_add(&world->on_actor_moved, note_move, "move");
    end_rule_delegate_bind(&world->end_rule, second_pawn_wins, NULL);
    world_spawn_pawn(world);
    step((Action){.fire = true});
    assert_near(world->pawns.items[1].reward, 10, 0);
    step((Action){.fire = true});
    assert_string_equal(diary, "spawn1 tick0 move2 shot0 shot1 end1 tick1 move2 shot0 ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_shot_leaves_the_eye_before_the_move_and_the_look),
        WORLD_TEST(shots_are_numbered_and_any_solid_is_a_hit),
        WORLD_TEST(only_the_first_hit_on_the_target_is_rewarded),
        WORLD_TEST(reward_is_metres_gained_and_ten_for_touching_the_goal),
        WORLD_TEST(each_pawn_has_its_own_start_frames_shots_and_time_limit),
        WORLD_TEST(pawns_without_bodies_do_not_disturb_each_other),
        WORLD_TEST(an_ended_pawn_keeps_its_reason_and_leaves_at_the_next_step),
        WORLD_TEST(a_moved_actor_is_hit_in_that_frame_and_appears_in_snapshots),
        WORLD_TEST(the_state_hash_covers_where_actors_have_moved),
        WORLD_TEST(a_changed_action_changes_that_frames_hash_even_without_effect),
        WORLD_TEST(the_course_hash_covers_every_part_of_the_scene),
        WORLD_TEST(delegates_report_a_step_in_order_and_may_end_an_episode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
