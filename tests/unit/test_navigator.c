// The bots that find their own way, in worlds that each pose one problem.
#include "client/bot/bot.h"
#include "client/bot/route_follower.h"
#include "client/lib/client.h"
#include "common/sim/world.h"
#include "server/golden/test_meshes.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"

#define SEEDS 6

// Goes back and forth, and rests at both ends.
typedef struct Shuttle {
    ActorId actor;
    Vec3 home_cm, travel_cm;
    int rest_frames, travel_frames, phase_frames;
} Shuttle;

typedef struct Outcome {
    EndReason end_reason;
    int frames, shots_fired, jumps;
    bool target_hit;
    uint64_t state_hash;
    Bounds visited;
} Outcome;

static Scene scene;
static Random dice;
static Array(Shuttle) shuttles;
static void (*script)(World *world);
static Mesh *torus;
static int lead_frames = 1;

static ActorId block(Vec3 min_cm, Vec3 max_cm)
{
    Bounds bounds = {min_cm, max_cm};
    add_solid(&scene, &MESH_BOX, bounds_centre(bounds), vec3_sub(max_cm, min_cm));
    return (ActorId)scene.actors.count - 1;
}

static void ground(double from_x_cm, double to_x_cm, double top_cm)
{
    block((Vec3){from_x_cm, -500, -20}, (Vec3){to_x_cm, 500, top_cm});
}

static void goal_on(double x_cm, double ground_cm)
{
    scene.goal_cm = (Vec3){x_cm, 0, ground_cm + 100};
    scene.goal_size_cm = (Vec3){100, 100, 200};
}

// Returns the Y of the gap's middle.
static double wall_with_gap(double x_cm, double width_cm)
{
    double y_cm = random_between(&dice, -300, 300);
    block((Vec3){x_cm, -600, 0}, (Vec3){x_cm + 30, y_cm - width_cm / 2, 300});
    block((Vec3){x_cm, y_cm + width_cm / 2, 0}, (Vec3){x_cm + 30, 600, 300});
    return y_cm;
}

static void shuttle(ActorId actor, Vec3 travel_cm, int rest_frames, int travel_frames)
{
    int phase_frames = (int)random_between(&dice, 0, 2 * (rest_frames + travel_frames));
    array_push(&shuttles, (Shuttle){actor, scene.actors.items[actor].pose.location_cm, travel_cm,
                                    rest_frames, travel_frames, phase_frames});
}

static void tick(void *unused, World *world)
{
    (void)unused;
    array_for_each (each, &shuttles) {
        int half = each->rest_frames + each->travel_frames;
        int time = (world->frame + each->phase_frames) % (2 * half);
        double share = greater(time % half - each->rest_frames, 0) / each->travel_frames;
        share = time < half ? share : 1 - share;
        world_move_actor(world, each->actor,
                         pose_at(vec3_along(each->home_cm, each->travel_cm, share)));
    }
    if (script)
        script(world);
}

// Tells the seat what the server would.
static void show(const World *world, SimtraceSeat *seat, Snapshot *snapshot)
{
    const Pawn *pawn = &world->pawns.items[0];
    world_snapshot(world, seat->state.frame, snapshot);
    client_seat_extrapolate(seat, pawn->frame, snapshot);
    assert_true(snapshot_apply(snapshot, &seat->scene, NULL));
    seat->has_state = true;
    seat->state = (SimtraceState){pawn->frame, .last_shot_actor = pawn->last_shot_actor};
    client_state_from_pawn(&pawn->state, &seat->scene, &seat->state);
    seat->pawn = pawn->state;
    client_seat_reconcile(seat);
}

static void give_action(Bot *bot, SimtraceSeat *seat)
{
    SimtraceState expected = simtrace_seat_predict(seat);
    SimtraceAction wish = bot_decide(bot, seat, &expected).action;
    Input *input = &seat->inputs[seat->next_action_frame++ % ACTION_WINDOW];
    input->action = action_from_public(&wish);
    assert_true(action_clamp(&input->action));
}

static Outcome play(void (*build)(void), BotKind kind, int64_t seed, double noise)
{
    scene_init(&scene);
    dice = random_seeded((uint64_t)seed, 0);
    script = NULL;
    double y_cm = random_between(&dice, -300, 300);
    array_push(&scene.starts, (Start){{100, y_cm, 98.15}, 0});
    build();
    SimtraceSeat seat = {.scene = {.goal_cm = scene.goal_cm, scene.goal_size_cm},
                         .state.frame = -1,
                         .predicted_frame = -1};
    scene_rewind(&seat.scene, &scene);
    World *world = world_create(&scene);
    world->goal_ends = seat.scene.goal_size_cm.x > 0;
    tick_delegate_add(&world->on_tick, tick, NULL);
    world_spawn_pawn(world);
    Snapshot snapshot = {0};
    show(world, &seat, &snapshot);

    const Pawn *pawn = &world->pawns.items[0];
    Bot *bot = bot_create(kind, &seat, seed, noise, 0);
    Outcome outcome = {.visited = BOUNDS_EMPTY};
    while (pawn->end_reason == END_NONE) {
        while (seat.next_action_frame <= pawn->frame + lead_frames)
            give_action(bot, &seat);
        Action action = seat.inputs[(pawn->frame + 1) % ACTION_WINDOW].action;
        outcome.jumps += action.jump && pawn->state.grounded;
        world_step(world, &action);
        show(world, &seat, &snapshot);
        outcome.visited = bounds_include(outcome.visited, pawn->state.position_cm);
    }
    outcome = (Outcome){pawn->end_reason, pawn->frame + 1,   pawn->shots_fired, outcome.jumps,
                        pawn->target_hit, world->state_hash, outcome.visited};
    bot_destroy(bot);
    snapshot_free(&snapshot);
    scene_free(&seat.scene);
    extrapolator_free(&seat.extrapolator);
    movers_free(&seat.movers);
    array_free(&shuttles);
    world_destroy(world);
    return outcome;
}

static void expect_goal(void (*build)(void), int frames_max)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        Outcome outcome = play(build, BOT_NAVIGATOR, seed, 0);
        require(outcome.end_reason == END_GOAL && outcome.frames <= frames_max,
                "seed %d: %s after %d frames", seed, END_REASON_NAMES[outcome.end_reason],
                outcome.frames);
    }
}

static void build_narrow_gaps(void)
{
    ground(0, 2000, 0);
    wall_with_gap(500, 200);
    wall_with_gap(1000, 100);
    wall_with_gap(1500, 76);
    goal_on(1900, 0);
}

// The goal is right above the start.
static void build_storeys(void)
{
    ground(0, 2000, 0);
    add_solid(&scene, &MESH_RAMP, (Vec3){1000, -350, 100}, (Vec3){220, 200, 200});
    block((Vec3){1110, -500, 0}, (Vec3){1400, 500, 200});
    for (int step = 1; step <= 8; step++)
        block((Vec3){1110 - step * 30, 300, 190}, (Vec3){1140 - step * 30, 500, 200 + step * 25});
    block((Vec3){0, -100, 380}, (Vec3){870, 500, 400});
    goal_on(100, 400);
}

static void build_jumps(void)
{
    ground(0, 900, 0);
    block((Vec3){400, -500, 0}, (Vec3){440, 500, 60});
    ground(900 + random_between(&dice, 100, 330), 1600, 0);
    ground(1600, 1900, 115);
    ground(1900, 2200, 225);
    ground(2200, 2600, -19);
    block((Vec3){2750, -60, -20}, (Vec3){2870, 60, 30});
    ground(3050, 3400, 0);
    goal_on(3300, 0);
}

static void build_beam(void)
{
    ground(0, 400, 0);
    double y_cm = random_between(&dice, -300, 0);
    block((Vec3){400, y_cm, -20}, (Vec3){1100, y_cm + 70, 0});
    block((Vec3){1030, y_cm, -20}, (Vec3){1100, 900, 0});
    block((Vec3){1030, 830, -20}, (Vec3){2000, 900, 0});
    scene.goal_cm = (Vec3){1900, 865, 250};
    scene.goal_size_cm = (Vec3){10, 10, 10};
}

// The only way is through the ring's hole.
static void build_mesh(void)
{
    ground(0, 2000, 0);
    turn_actor(add_solid(&scene, torus, (Vec3){1000, 0, 250}, (Vec3){1500, 1500, 600}),
               (Vec3){0, 90, 0});
    goal_on(1900, 0);
}

static void build_door(void)
{
    ground(0, 2000, 0);
    double y_cm = wall_with_gap(1000, 200);
    shuttle(block((Vec3){1005, y_cm - 100, 0}, (Vec3){1025, y_cm + 100, 300}), (Vec3){0, 200, 0},
            60, 20);
    goal_on(1900, 0);
}

static void open_when_near(World *world)
{
    const Actor *door = &world->scene.actors.items[3];
    Vec3 position_cm = door->pose.location_cm;
    if (vec3_distance(world->pawns.items[0].state.position_cm, position_cm) < 250)
        world_restyle_actor(world, 3, door->material, ACTOR_DESTROYED);
}

static void build_door_with_sensor(void)
{
    build_door();
    shuttles.count = 0;
    script = open_when_near;
}

static void build_lift(void)
{
    ground(0, 1200, 0);
    ground(1200, 2000, 400);
    shuttle(block((Vec3){990, -100, 0}, (Vec3){1195, 100, 20}), (Vec3){0, 0, 380}, 40, 60);
    goal_on(1900, 400);
}

static void build_restless_lift(void)
{
    build_lift();
    shuttles.items[0].rest_frames = 0;
    shuttles.items[0].travel_frames = 120;
}

static void build_ferry(void)
{
    ground(0, 600, 0);
    ground(2000, 2600, 0);
    shuttle(block((Vec3){610, -100, -20}, (Vec3){810, 100, 0}), (Vec3){1180, 0, 0}, 40, 100);
    goal_on(2500, 0);
}

static void build_far_ferry(void)
{
    ground(0, 500, 0);
    ground(2100, 2600, 60);
    shuttle(block((Vec3){610, -100, -20}, (Vec3){810, 100, 0}), (Vec3){1180, 0, 0}, 60, 100);
    goal_on(2500, 60);
}

static void wall_off_the_near_way(World *world)
{
    Actor wall = world->scene.actors.items[1];
    actor_set_pose(&wall, pose_at((Vec3){1000, -200, 150}));
    if (world->frame == 10)
        world_spawn_actor(world, &wall);
}

static void build_ambush(void)
{
    ground(0, 2000, 0);
    block((Vec3){3000, 0, 0}, (Vec3){3020, 1100, 300});
    script = wall_off_the_near_way;
    goal_on(1900, 0);
}

static void build_moving_target(void)
{
    ground(0, 3000, 0);
    ActorId target = block((Vec3){1500, -300, 200}, (Vec3){1520, -270, 230});
    scene.actors.items[target].flags = ACTOR_BLOCKS_SHOTS | ACTOR_TARGET;
    shuttle(target, (Vec3){0, 600, 100}, 0, 40);
    goal_on(2900, 0);
}

static void build_no_goal(void)
{
    build_jumps();
    scene.goal_cm = scene.goal_size_cm = (Vec3){0};
}

TEST(it_finds_gaps_little_wider_than_itself)
{
    expect_goal(build_narrow_gaps, 500);
}

TEST(it_climbs_ramps_and_stairs_to_a_floor_overhead)
{
    expect_goal(build_storeys, 300);
}

TEST(it_jumps_hurdles_gaps_and_ledges_and_drops_down)
{
    expect_goal(build_jumps, 500);
}

TEST(it_keeps_to_a_beam_and_jumps_for_a_small_goal)
{
    expect_goal(build_beam, 300);
}

TEST(it_passes_through_a_mesh)
{
    torus = shape_torus(24, 12);
    expect_goal(build_mesh, 300);
    mesh_destroy(torus);
}

TEST(it_waits_for_a_door)
{
    expect_goal(build_door, 300);
}

TEST(it_searches_until_a_door_opens_for_it)
{
    expect_goal(build_door_with_sensor, 400);
}

TEST(it_waits_for_a_lift_and_rides_it)
{
    expect_goal(build_lift, 700);
    expect_goal(build_restless_lift, 900);
}

TEST(it_crosses_a_chasm_on_a_ferry)
{
    expect_goal(build_ferry, 800);
    expect_goal(build_far_ferry, 900);
}

TEST(it_manages_doors_and_platforms_while_it_acts_on_predictions)
{
    lead_frames = 8;
    expect_goal(build_door, 400);
    expect_goal(build_lift, 900);
    expect_goal(build_ferry, 1000);
    lead_frames = 1;
}

TEST(it_goes_round_a_wall_that_appears_in_its_way)
{
    expect_goal(build_ambush, 250);
}

TEST(it_hits_a_small_fast_target_and_noise_makes_it_miss)
{
    int shots = 0, noisy_hits = 0;
    for (int seed = 0; seed < SEEDS; seed++) {
        Outcome outcome = play(build_moving_target, BOT_NAVIGATOR, seed, 0);
        assert_true(outcome.target_hit && outcome.end_reason == END_GOAL);
        shots += outcome.shots_fired;
        noisy_hits += play(build_moving_target, BOT_NAVIGATOR, seed, 1).target_hit;
    }
    assert_in_range(shots, SEEDS, SEEDS + 1);
    assert_true(noisy_hits < SEEDS);
}

TEST(its_actions_follow_from_its_seed_and_noise)
{
    uint64_t hash = play(build_lift, BOT_NAVIGATOR, 1, 0.5).state_hash;
    assert_int_equal(play(build_lift, BOT_NAVIGATOR, 1, 0.5).state_hash, hash);
    assert_int_not_equal(play(build_lift, BOT_NAVIGATOR, 1, 0.4).state_hash, hash);
}

TEST(the_explorer_covers_the_ground_and_neither_falls_nor_touches_the_goal)
{
    for (int seed = 0; seed < SEEDS; seed++) {
        Outcome outcome = play(build_moving_target, BOT_EXPLORE, seed, 0);
        assert_int_equal(outcome.end_reason, END_TIMEOUT);
        Vec3 span_cm = vec3_sub(outcome.visited.max, outcome.visited.min);
        assert_true(span_cm.x > 2000 && span_cm.y > 600);
    }
}

TEST(with_no_goal_the_navigator_explores)
{
    Outcome outcome = play(build_no_goal, BOT_NAVIGATOR, 0, 0);
    assert_int_equal(outcome.end_reason, END_TIMEOUT);
    assert_true(outcome.jumps > 0 && outcome.visited.max.x > 1500);
}

static int tried_positions;

static bool refuse_end(const void *unused, Terrain *terrain, Vec3 position_cm, Vec3 *end_cm)
{
    (void)unused, (void)terrain, (void)position_cm, (void)end_cm;
    tried_positions++;
    return false;
}

// Of that many plans from the start of a wide floor with a crate, those that try all of it.
static int count_full_searches(Vec3 place_cm, int plans)
{
    scene_init(&scene);
    block((Vec3){-1000, -1000, -20}, (Vec3){1000, 1000, 0});
    ActorId crate = block((Vec3){300, 300, 0}, (Vec3){380, 380, 80});
    scene_actor(&scene, crate)->flags |= ACTOR_DYNAMIC;
    RouteFollower follower = {0};
    NavState state = {&scene, {.position_cm = {0, 0, 98.15}, .grounded = true}};
    Destination destination = {{place_cm, place_cm}, refuse_end, .reach_cm = 200};
    int searches = 0;
    for (int i = 0; i < plans; i++) {
        tried_positions = 0;
        follower.navigator.has_route = false;
        route_follower_steer(&follower, &state, &destination, true, 1);
        searches += tried_positions > 500;
    }
    route_follower_free(&follower);
    scene_free(&scene);
    return searches;
}

TEST(the_expert_searches_ever_more_rarely_for_what_is_out_of_reach)
{
    assert_int_equal(count_full_searches((Vec3){0, 0, 900}, 3), 0);
    assert_in_range(count_full_searches((Vec3){0, 0, 500}, 30), 1, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_finds_gaps_little_wider_than_itself),
        cmocka_unit_test(it_climbs_ramps_and_stairs_to_a_floor_overhead),
        cmocka_unit_test(it_jumps_hurdles_gaps_and_ledges_and_drops_down),
        cmocka_unit_test(it_keeps_to_a_beam_and_jumps_for_a_small_goal),
        cmocka_unit_test(it_passes_through_a_mesh),
        cmocka_unit_test(it_waits_for_a_door),
        cmocka_unit_test(it_searches_until_a_door_opens_for_it),
        cmocka_unit_test(it_waits_for_a_lift_and_rides_it),
        cmocka_unit_test(it_crosses_a_chasm_on_a_ferry),
        cmocka_unit_test(it_manages_doors_and_platforms_while_it_acts_on_predictions),
        cmocka_unit_test(it_goes_round_a_wall_that_appears_in_its_way),
        cmocka_unit_test(it_hits_a_small_fast_target_and_noise_makes_it_miss),
        cmocka_unit_test(its_actions_follow_from_its_seed_and_noise),
        cmocka_unit_test(the_explorer_covers_the_ground_and_neither_falls_nor_touches_the_goal),
        cmocka_unit_test(with_no_goal_the_navigator_explores),
        cmocka_unit_test(the_expert_searches_ever_more_rarely_for_what_is_out_of_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
