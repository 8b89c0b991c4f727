// A scripted player, with the game's LocalPlayer, against the server's core on a bad link.
#include "client/play/local_player.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

#define PICTURE_MS 7
#define EPISODE_MS 60000

static const LinkConditions FAR_AWAY = {.round_trip_ms = 150, .jitter_ms = 20, .loss = 0.05};

typedef struct Game {
    ServerFixture *fixture;
    FakeLink *link;
    SimtraceSeat *seat;
    LocalPlayer local_player;
    Random hand;
    bool only_walks;
    int clicks;
    int32_t seen_when_given[2000]; // by frame
    Camera camera;
    double largest_move_cm; // of the eye, between two pictures
} Game;

static Game *start(LinkConditions conditions, uint64_t seed)
{
    Game *game = memory_new(1, sizeof *game);
    game->fixture = fixture_create(NULL);
    game->link = fake_link_create(game->fixture, conditions, seed);
    game->hand = random_seeded(seed, 1);
    SimtraceJoinOptions options = {
        .pace = SIMTRACE_PACE_REALTIME, LOCAL_PLAYER_LEAD, .no_capture = true};
    game->seat = simtrace_join(game->link->client, &options, NULL);
    while (!game->seat->has_state)
        fake_link_tick(game->link);
    local_player_start(&game->local_player, game->seat);
    game->camera = local_player_camera(&game->local_player);
    return game;
}

// Wanders near the start, so that the episode runs to its time limit.
static void feed_input(Game *game)
{
    Controls *controls = &game->local_player.controls;
    const PawnState *pawn = &game->local_player.latest;
    controls_set_key(controls, DIRECTION_FORWARD, pawn->position_cm.x < 300);
    controls_set_key(controls, DIRECTION_BACK, pawn->position_cm.x > 400);
    if (random_chance(&game->hand, 0.02))
        controls_set_stick(controls, random_between(&game->hand, -1, 1), 0);
    if (game->only_walks)
        return;
    controls_turn(controls, random_between(&game->hand, -2, 2) - wrap_180_deg(pawn->yaw_deg) / 50,
                  random_between(&game->hand, -1, 1));
    if (random_chance(&game->hand, 0.001))
        controls_jump(controls);
    if (random_chance(&game->hand, 0.02)) {
        controls_fire(controls);
        game->clicks++;
    }
}

static void draw_display_frame(Game *game)
{
    int32_t first = game->seat->next_action_frame;
    local_player_update(&game->local_player);
    for (int32_t frame = first; frame < game->seat->next_action_frame; frame++)
        game->seen_when_given[frame] = game->seat->state.frame;
    Camera camera = local_player_camera(&game->local_player);
    game->largest_move_cm =
        greater(game->largest_move_cm, vec3_distance(camera.position_cm, game->camera.position_cm));
    game->camera = camera;
}

static void play(Game *game, int duration_ms)
{
    for (int ms = 0; ms < duration_ms && !game->seat->ended; ms++) {
        if (ms % PICTURE_MS == 0) {
            feed_input(game);
            draw_display_frame(game);
        }
        fake_link_tick(game->link);
    }
}

static void wait_until_closed(Game *game)
{
    while (game->link->client->open_seats.count > 0)
        fake_link_tick(game->link);
}

static void finish(Game *game)
{
    fixture_destroy(game->fixture);
    fake_link_destroy(game->link);
    free(game);
}

TEST(far_away_nearly_every_frame_has_its_players_action_and_prediction_holds)
{
    int frames = 0, filled = 0;
    for (uint64_t seed = 0; seed < 12; seed++) {
        Game *game = start(FAR_AWAY, seed);
        play(game, 2 * EPISODE_MS);
        wait_until_closed(game);
        const Closed *closed = &game->seat->closed;
        assert_string_equal(closed->code, "saved");
        assert_true(closed->filled_frames <= closed->frame_count / 200);
        assert_true(game->seat->corrections <= closed->filled_frames);
        frames += closed->frame_count;
        filled += closed->filled_frames;
        finish(game);
    }
    print_message("%d of %d frames were filled\n", filled, frames);
    assert_true(frames > 15000);
}

TEST(each_row_keeps_the_newest_frame_that_its_player_had_seen)
{
    Game *game = start(FAR_AWAY, 1);
    play(game, 5000);
    simtrace_abort(game->seat);
    wait_until_closed(game);
    for (int frame = 0; frame < game->seat->next_action_frame; frame++) {
        char sql[80];
        snprintf(sql, sizeof sql, "SELECT seen_world_frame FROM frames WHERE sim_frame = %d",
                 frame);
        assert_int_equal(fixture_query(game->fixture, sql), game->seen_when_given[frame]);
    }
    assert_in_range(
        fixture_query(game->fixture, "SELECT max(sim_frame - seen_world_frame) FROM frames"), 8,
        15);
    finish(game);
}

TEST(an_abort_keeps_the_actions_that_were_on_their_way)
{
    for (int duration_ms = 1; duration_ms < 3000; duration_ms += 333) {
        Game *game = start(FAR_AWAY, (uint64_t)duration_ms);
        play(game, duration_ms);
        simtrace_abort(game->seat);
        wait_until_closed(game);
        assert_true(game->seat->closed.frame_count >= game->seat->next_action_frame);
        assert_int_equal(game->seat->closed.frame_count - game->seat->closed.filled_frames,
                         game->seat->next_action_frame);
        assert_int_equal(fixture_query(game->fixture, "SELECT shots_fired FROM episodes"),
                         game->clicks - game->local_player.controls.clicks);
        finish(game);
    }
}

TEST(a_clock_that_runs_fast_or_slow_is_held_to_the_servers)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        Game *game = start((LinkConditions){.round_trip_ms = 80}, 2);
        game->link->clock_error = sign * 0.005;
        play(game, 40000);
        assert_int_equal(game->seat->state.filled_frames, 0);
        assert_in_range(game->seat->state.early_frames, LOCAL_PLAYER_LEAD - 2,
                        LOCAL_PLAYER_LEAD + 1);
        finish(game);
    }
}

TEST(the_client_follows_a_delay_that_rises_and_falls)
{
    Game *game = start((LinkConditions){.round_trip_ms = 20}, 3);
    play(game, 3000);
    game->link->conditions.round_trip_ms = 500;
    play(game, 2000);
    int32_t filled = game->seat->state.filled_frames;
    assert_in_range(filled, 1, 30);
    play(game, 10000);
    assert_in_range(game->seat->state.early_frames, LOCAL_PLAYER_LEAD - 1, LOCAL_PLAYER_LEAD);

    game->link->conditions.round_trip_ms = 20;
    play(game, 25000);
    assert_in_range(game->seat->state.early_frames, LOCAL_PLAYER_LEAD - 1, LOCAL_PLAYER_LEAD);
    assert_int_equal(game->seat->state.filled_frames, filled);
    finish(game);
}

TEST(an_outage_is_filled_and_marked_and_then_play_goes_on)
{
    for (int outage_ms = 500; outage_ms <= 4000; outage_ms *= 2) {
        Game *game = start(FAR_AWAY, 4);
        play(game, 2000);
        game->link->conditions.loss = 1;
        play(game, outage_ms);
        game->link->conditions = FAR_AWAY;
        play(game, 1000);
        int32_t filled = game->seat->state.filled_frames;
        int64_t corrections = game->seat->corrections;
        assert_in_range(filled, outage_ms * 30 / 1000 - 8, outage_ms * 30 / 1000 + 8);
        assert_true(corrections > 0);

        play(game, 5000);
        assert_int_equal(game->seat->corrections, corrections);
        assert_in_range(game->seat->state.early_frames, 1, LOCAL_PLAYER_LEAD + 2);
        assert_int_equal(fixture_query(game->fixture,
                                       "SELECT count(*) FROM frames WHERE input_source = 'filled'"),
                         filled);
        finish(game);
    }
}

TEST(what_is_done_late_in_a_long_outage_is_not_played_after_it)
{
    Game *game = start(FAR_AWAY, 8);
    game->only_walks = true;
    play(game, 1000);
    game->link->conditions.loss = 1;
    play(game, 3000);
    for (int i = 0; i < 5; i++) {
        controls_turn(&game->local_player.controls, 20, 0);
        controls_fire(&game->local_player.controls);
        controls_jump(&game->local_player.controls);
        play(game, 200);
    }
    play(game, 1000);
    game->link->conditions = FAR_AWAY;
    play(game, 2000);
    controls_fire(&game->local_player.controls);
    play(game, 2000);
    assert_int_equal(game->seat->state.shots_fired, 1);
    assert_int_equal(
        fixture_query(game->fixture,
                      "SELECT count(*) FROM frames WHERE jump_pressed OR look_yaw != 0"),
        0);
    finish(game);
}

// The client's clock stands still while its computer sleeps.
TEST(a_client_that_has_slept_plays_again)
{
    Game *game = start(FAR_AWAY, 9);
    play(game, 1000);
    game->link->conditions.loss = 1;
    game->link->clock_error = -1;
    play(game, 8000);
    // As after a reconnect, it hears of the present before any new action has left.
    game->link->conditions = FAR_AWAY;
    play(game, 500);
    game->link->clock_error = 0;
    play(game, 2000);
    int32_t filled = game->seat->state.filled_frames;
    play(game, 5000);
    assert_false(game->seat->ended);
    assert_in_range(game->seat->state.filled_frames, filled, filled + 1);
    finish(game);
}

TEST(a_client_soon_falls_back_in_step_with_a_server_that_has_stood_still)
{
    Game *game = start(FAR_AWAY, 10);
    play(game, 1000);
    for (int ms = 0; ms < 8000; ms += PICTURE_MS) {
        game->link->client_now_ns += PICTURE_MS * NS_PER_MS;
        draw_display_frame(game);
    }
    play(game, 28000);
    assert_false(game->seat->ended);
    assert_in_range(game->seat->state.early_frames, 1, LOCAL_PLAYER_LEAD + 2);
    assert_in_range(game->seat->state.filled_frames, 0, 2);
    finish(game);
}

TEST(a_realtime_seat_is_refused_if_the_server_moves_pawns_by_other_rules)
{
    Game *game = start((LinkConditions){0}, 11);
    SimtraceClient *client = game->link->client;
    SimtraceError error;
    client->link.welcome.sim_version = SIM_VERSION + 1;
    assert_null(
        simtrace_join(client, &(SimtraceJoinOptions){.pace = SIMTRACE_PACE_REALTIME}, &error));
    assert_non_null(strstr(error.message, "Upgrade"));
    assert_non_null(simtrace_join(client, NULL, &error));
    finish(game);
}

TEST(the_eye_glides_between_frames_and_through_a_correction)
{
    Game *game = start(FAR_AWAY, 5);
    game->only_walks = true;
    play(game, 300);
    game->largest_move_cm = 0;
    play(game, 10000);
    // A whole frame at top speed is 20 cm.
    double picture_cm = 600.0 * PICTURE_MS / 1000;
    require(game->largest_move_cm < picture_cm * 1.5, "it moved %g cm", game->largest_move_cm);

    Controls *controls = &game->local_player.controls;
    game->link->conditions.loss = 1;
    controls_set_stick(controls, game->local_player.latest.position_cm.y > 0 ? -1 : 1, 0);
    play(game, 600);
    game->link->conditions.loss = 0;
    double largest_error_cm = 0;
    for (int picture = 0; picture < 200; picture++) {
        play(game, PICTURE_MS);
        largest_error_cm =
            greater(largest_error_cm, vec3_length(game->local_player.error.position_cm));
    }
    require(largest_error_cm > 40 && game->largest_move_cm < largest_error_cm / 4,
            "it moved %g cm at once, to correct %g cm", game->largest_move_cm, largest_error_cm);
    assert_true(vec3_length(game->local_player.error.position_cm) < 0.1);
    finish(game);
}

TEST(sending_more_actions_does_not_move_a_pawn_faster)
{
    Game *game = start((LinkConditions){0}, 6);
    for (int ms = 0; ms < 1000; ms++) {
        simtrace_act(game->seat, &(SimtraceAction){.move_forward = 100}, NULL);
        fake_link_tick(game->link);
    }
    assert_in_range(game->seat->state.frame, 28, 30);
    assert_true(game->seat->state.position_cm.x < 100 + 600);
    finish(game);
}

TEST(a_spectator_sees_the_same_states_and_cannot_act_or_end_the_episode)
{
    Game *game = start((LinkConditions){0}, 7);
    play(game, 500);
    SimtraceClient *client = game->link->client;
    SimtraceSeat *first = simtrace_follow(client, NULL, 0, NULL);
    SimtraceSeat *second = simtrace_follow(client, game->seat->joined.episode_id, 0, NULL);
    SimtraceSeat *lost = simtrace_follow(client, "episode_nonesuch", 0, NULL);
    play(game, 500);
    assert_string_equal(lost->closed.code, "not_running");
    assert_int_equal(first->state.state_hash, game->seat->state.state_hash);
    assert_false(simtrace_act(first, &(SimtraceAction){0}, NULL));

    ActionRun forged = {first->join.seat, -1, first->state.frame + 20, 1, {{{.look_yaw = 72}}}};
    fixture_send_actions(game->link->peer, &forged);
    simtrace_abort(first);
    game->link->peer->connection->may_watch = false;
    SimtraceSeat *barred = simtrace_follow(client, NULL, 0, NULL);
    play(game, 2000);
    assert_string_equal(first->closed.code, "watched");
    assert_string_equal(barred->closed.code, "forbidden");
    assert_false(game->seat->ended);
    assert_int_equal(game->seat->corrections, 0);

    simtrace_abort(game->seat);
    wait_until_closed(game);
    assert_string_equal(second->closed.end_reason, "manual_abort");
    finish(game);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(far_away_nearly_every_frame_has_its_players_action_and_prediction_holds),
        cmocka_unit_test(each_row_keeps_the_newest_frame_that_its_player_had_seen),
        cmocka_unit_test(an_abort_keeps_the_actions_that_were_on_their_way),
        cmocka_unit_test(a_clock_that_runs_fast_or_slow_is_held_to_the_servers),
        cmocka_unit_test(the_client_follows_a_delay_that_rises_and_falls),
        cmocka_unit_test(an_outage_is_filled_and_marked_and_then_play_goes_on),
        cmocka_unit_test(what_is_done_late_in_a_long_outage_is_not_played_after_it),
        cmocka_unit_test(a_client_that_has_slept_plays_again),
        cmocka_unit_test(a_client_soon_falls_back_in_step_with_a_server_that_has_stood_still),
        cmocka_unit_test(a_realtime_seat_is_refused_if_the_server_moves_pawns_by_other_rules),
        cmocka_unit_test(the_eye_glides_between_frames_and_through_a_correction),
        cmocka_unit_test(sending_more_actions_does_not_move_a_pawn_faster),
        cmocka_unit_test(a_spectator_sees_the_same_states_and_cannot_act_or_end_the_episode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
