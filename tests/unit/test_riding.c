// A player who stands on a moving platform, far from the server.
#include "client/play/game.h"
#include "server/core/match.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

#define PICTURE_MS 7
#define STOP_FRAME 300

static Vec3 step_cm;
static double turn_deg;

static const char PLATFORM[] =
    "function Build(World)\n"
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(400, 400, 20)}\n"
    "  World:AddStart(FVector.new(100, 0, 98.15))\n"
    "end";

static void move_platform(void *unused, World *world)
{
    (void)unused;
    Pose pose = pose_at(vec3_along((Vec3){0, 0, -10}, step_cm, world->frame));
    pose.rotation = quat_from_euler_deg(0, 0, turn_deg * world->frame);
    if (world->frame <= STOP_FRAME)
        world_move_actor(world, 0, pose);
}

// The largest of each, over some pictures.
typedef struct PredictionErrors {
    double correction_cm;
    double slip_cm; // of the eye, over the platform as it is drawn
    double jerk_cm; // of the platform, from one picture to the next
} PredictionErrors;

static PredictionErrors watch_until(FakeLink *link, LocalPlayer *local_player, int32_t frame)
{
    PredictionErrors errors = {0};
    Vec3 drawn_cm = local_player_scene(local_player)->actors.items[0].pose.location_cm;
    while (local_player->seat->state.frame < frame) {
        for (int ms = 0; ms < PICTURE_MS; ms++)
            fake_link_tick(link);
        local_player_update(local_player);
        const Actor *platform = &local_player_scene(local_player)->actors.items[0];
        Vec3 eye_cm =
            vec3_sub(local_player_camera(local_player).position_cm, platform->pose.location_cm);
        eye_cm = basis_to_local(&platform->axes, eye_cm);
        errors.correction_cm =
            greater(errors.correction_cm, vec3_length(local_player->error.position_cm));
        errors.slip_cm = greater(errors.slip_cm, vec3_distance(eye_cm, (Vec3){100, 0, 172.15}));
        errors.jerk_cm =
            greater(errors.jerk_cm, vec3_distance(drawn_cm, platform->pose.location_cm));
        drawn_cm = platform->pose.location_cm;
    }
    return errors;
}

static FakeLink *board(LocalPlayer *local_player)
{
    ServerFixture *fixture = fixture_create(PLATFORM);
    FakeLink *link =
        fake_link_create(fixture, (LinkConditions){150, .jitter_ms = 20, .loss = 0.05}, 1);
    SimtraceJoinOptions options = {
        .pace = SIMTRACE_PACE_REALTIME, LOCAL_PLAYER_LEAD, .no_capture = true};
    SimtraceSeat *seat = simtrace_join(link->client, &options, NULL);
    while (!seat->has_state)
        fake_link_tick(link);
    World *world = LIST_ITEM(fixture->server->matches.all.first, Match, set_link)->world;
    tick_delegate_add(&world->on_tick, move_platform, NULL);
    local_player_start(local_player, seat);
    watch_until(link, local_player, 60);
    return link;
}

// Gives the flaws while it moves steadily, and then around its sudden stop.
static void ride(PredictionErrors *steady, PredictionErrors *stopping)
{
    LocalPlayer local_player = {0};
    FakeLink *link = board(&local_player);
    *steady = watch_until(link, &local_player, STOP_FRAME - 5);
    *stopping = watch_until(link, &local_player, STOP_FRAME + 60);
    fixture_destroy(link->fixture);
    fake_link_destroy(link);
}

TEST(a_steady_lift_needs_no_correction_and_a_sudden_stop_is_glided_over)
{
    step_cm = (Vec3){2, 0, 5};
    turn_deg = 0;
    PredictionErrors steady, stopping;
    ride(&steady, &stopping);
    assert_near(steady.correction_cm, 0, 0.001);
    assert_near(steady.slip_cm, 0, 0.001);
    assert_near(steady.jerk_cm, vec3_length(step_cm) * 30 * PICTURE_MS / 1000, 0.5);
    assert_true(stopping.correction_cm > 30);
    assert_true(stopping.jerk_cm < stopping.correction_cm / 4);
    assert_near(stopping.slip_cm, 0, vec3_length(step_cm));
}

TEST(a_steady_turntable_needs_only_tiny_corrections)
{
    step_cm = (Vec3){0};
    turn_deg = 2;
    PredictionErrors steady, stopping;
    ride(&steady, &stopping);
    assert_near(steady.correction_cm, 0, 0.1);
    assert_near(steady.slip_cm, 0, 0.1);
}

TEST(the_window_shows_a_lift_standing_still_under_its_rider)
{
    step_cm = (Vec3){0, 0, 10};
    turn_deg = 0;
    Game game = {.phase = GAME_PLAYING};
    FakeLink *link = board(&game.local_player);
    game.client = link->client;
    game.seat = game.local_player.seat;
    controls_turn(&game.local_player.controls, 0, 40);
    Screen screen = screen_create(320, 180);
    const uint16_t *underfoot = &screen.image.depth[179 * 320];
    game_draw(&game, &screen);
    uint16_t first_depth = *underfoot;
    assert_true(first_depth > 0);
    for (int ms = 0; ms < 100; ms++) {
        fake_link_tick(link);
        local_player_update(&game.local_player);
        game_draw(&game, &screen);
        assert_in_range(*underfoot, first_depth - 1, first_depth + 1);
    }
    screen_free(&screen);
    fixture_destroy(link->fixture);
    fake_link_destroy(link);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_steady_lift_needs_no_correction_and_a_sudden_stop_is_glided_over),
        cmocka_unit_test(a_steady_turntable_needs_only_tiny_corrections),
        cmocka_unit_test(the_window_shows_a_lift_standing_still_under_its_rider),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
