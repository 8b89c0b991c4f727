// The game, pausing and going on, against the server's core on a slow link.
#include "client/play/game.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

#define PICTURE_MS 7
#define PAUSES "SELECT COUNT(*) FROM events WHERE event = 'pause'"
#define FILLED "SELECT COUNT(*) FROM frames WHERE input_source = 'filled'"

static const LinkConditions FAR_AWAY = {.round_trip_ms = 150, .jitter_ms = 20};

typedef struct PauseTest {
    ServerFixture *fixture;
    FakeLink *link;
    Screen screen;
    Game game;
    double largest_move_cm; // of the eye, between two pictures
} PauseTest;

// As in a hidden tab, the game is not updated.
static void wait_ms(PauseTest *test, int duration_ms)
{
    for (int ms = 0; ms < duration_ms; ms++)
        fake_link_tick(test->link);
}

static void play_ms(PauseTest *test, int duration_ms)
{
    for (int ms = 0; ms < duration_ms; ms += PICTURE_MS) {
        Vec3 before_cm = local_player_camera(&test->game.local_player).position_cm;
        game_update(&test->game, &test->screen);
        Vec3 after_cm = local_player_camera(&test->game.local_player).position_cm;
        test->largest_move_cm = greater(test->largest_move_cm, vec3_distance(before_cm, after_cm));
        wait_ms(test, PICTURE_MS);
    }
}

static void press(PauseTest *test, Button button)
{
    game_handle_input(&test->game, &(InputEvent){INPUT_EVENT_PRESS, .button = button});
}

// The player is walking when it returns.
static PauseTest *start(LinkConditions conditions, uint64_t seed, const char *match)
{
    PauseTest *test = memory_new(1, sizeof *test);
    test->fixture = fixture_create(NULL);
    test->link = fake_link_create(test->fixture, conditions, seed);
    test->link->keeps_events = true;
    game_start(&test->game, test->link->client,
               &(GamePlan){{.no_capture = true, .match = match}, .episodes = 1}, &test->screen);
    while (test->game.phase != GAME_READY) {
        wait_ms(test, 1);
        game_update(&test->game, &test->screen);
    }
    press(test, BUTTON_W);
    play_ms(test, 500);
    return test;
}

static void save(PauseTest *test)
{
    press(test, BUTTON_ESCAPE);
    while (game_update(&test->game, &test->screen))
        wait_ms(test, 1);
    assert_int_equal(test->game.saved.count, 1);
}

static void finish(PauseTest *test)
{
    game_free(&test->game);
    fixture_destroy(test->fixture);
    fake_link_destroy(test->link);
    free(test);
}

TEST(a_solo_world_stands_after_the_last_action_and_goes_on_without_the_keys)
{
    PauseTest *test = start(FAR_AWAY, 1, NULL);
    const SimtraceSeat *seat = test->game.seat;
    game_pause(&test->game);
    int32_t frame = seat->next_action_frame;
    wait_ms(test, 5000);
    play_ms(test, 1000);
    assert_true(game_is_paused(&test->game));
    assert_int_equal(seat->state.frame, frame - 1);
    assert_int_equal(seat->next_action_frame, frame);

    test->largest_move_cm = 0;
    press(test, BUTTON_MOUSE);
    play_ms(test, 2000);
    assert_in_range(seat->next_action_frame - frame, 58, 63);
    assert_int_equal(seat->corrections, 0);
    // The pawn slows from 600 cm/s, which is 4.2 cm a picture.
    assert_true(test->largest_move_cm > 0 && test->largest_move_cm < 5);
    save(test);

    ServerFixture *fixture = test->fixture;
    assert_int_equal(fixture_query(fixture, FILLED), 0);
    assert_int_equal(
        fixture_query(fixture, "SELECT SUM(move_forward) + SUM(fire_pressed) FROM frames"), frame);
    assert_int_equal(fixture_query(fixture, "SELECT group_concat(sim_frame) FROM events"), frame);
    assert_in_range(fixture_query(fixture, "SELECT data ->> 'duration_ms' FROM events"), 5900,
                    6100);
    fixture->records_replays = true;
    assert_int_equal(fixture_replay(fixture, "1"), 1);
    assert_int_equal(fixture_query(fixture, PAUSES), 2);
    finish(test);
}

TEST(pauses_of_any_length_and_spacing_fill_no_frame_and_replay_exactly)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        PauseTest *test = start(seed % 2 ? FAR_AWAY : (LinkConditions){0}, seed, NULL);
        Random random = random_seeded(seed, 1);
        for (int i = 0; i < 60; i++) {
            game_pause(&test->game);
            wait_ms(test, (int)random_between(&random, 0, i % 2 ? 60 : 600));
            press(test, test->game.local_player.latest.position_cm.x < 400 ? BUTTON_W : BUTTON_S);
            play_ms(test, (int)random_between(&random, -20, i % 3 ? 100 : 400));
            if (i % 5 == 0)
                press(test, BUTTON_MOUSE);
        }
        game_pause(&test->game);
        int32_t given = test->game.seat->next_action_frame;
        save(test);
        assert_int_equal(fixture_query(test->fixture, "SELECT frame_count FROM episodes"), given);
        assert_int_equal(fixture_query(test->fixture, FILLED), 0);
        assert_in_range(fixture_query(test->fixture, PAUSES), 20, 60);
        assert_int_equal(fixture_replay(test->fixture, "1"), 1);
        finish(test);
    }
}

TEST(a_pause_that_comes_late_stops_the_filling_and_loses_no_later_action)
{
    PauseTest *test = start(FAR_AWAY, 2, NULL);
    wait_ms(test, 1000);
    game_pause(&test->game);
    wait_ms(test, 3000);
    int32_t filled = test->game.seat->state.filled_frames;
    assert_in_range(filled, 20, 31);
    press(test, BUTTON_SPACE);
    play_ms(test, 2000);
    save(test);
    assert_int_equal(fixture_query(test->fixture, FILLED), filled);
    assert_int_equal(fixture_query(test->fixture, "SELECT SUM(jump_pressed) FROM frames"), 1);
    finish(test);
}

TEST(a_pause_outlasts_a_new_connection_but_not_its_limit)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *first = fixture_connect(fixture), *second = fixture_connect(fixture);
    fixture_join(fixture, first, 1, PACE_REALTIME, false);
    fixture_act(fixture, first, 1, 0, (Action){.move_forward = 1});
    fixture_send(first, &MESSAGE_PAUSE, &(PauseRequest){1, 1});
    fixture_advance(fixture, (PAUSE_MAX_S - 1) * NS_PER_S);

    Resume resume = {.seat = 2};
    memcpy(resume.token, first->joined.token, TOKEN_SIZE);
    fixture_send(second, &MESSAGE_RESUME, &resume);
    fixture_send(second, &MESSAGE_PAUSE, &(PauseRequest){2, 1});
    fixture_advance(fixture, NS_PER_S / 2);
    assert_string_equal(second->ended.end_reason, "");
    fixture_advance(fixture, NS_PER_S);
    assert_string_equal(second->closed.code, "saved");
    assert_string_equal(second->closed.end_reason, "manual_abort");
    assert_int_equal(second->closed.frame_count, 1);
    fixture_destroy(fixture);
}

TEST(whoever_watches_a_player_sits_out_their_pause)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *player = fixture_connect(fixture), *watcher = fixture_connect(fixture);
    fixture_join(fixture, player, 1, PACE_REALTIME, false);
    fixture_send(watcher, &MESSAGE_FOLLOW, &(Follow){1});
    fixture_act(fixture, player, 1, 0, (Action){0});
    fixture_send(player, &MESSAGE_PAUSE, &(PauseRequest){1, 1});
    fixture_advance(fixture, NS_PER_S);
    fixture_act(fixture, player, 1, 1, (Action){0});
    fixture_advance(fixture, NS_PER_S);
    assert_string_equal(watcher->closed.code, "");
    assert_true(watcher->step.sim_frame > 1);
    fixture_destroy(fixture);
}

TEST(a_shared_world_goes_on_and_fills_the_frames_without_movement)
{
    PauseTest *test = start(FAR_AWAY, 3, "together");
    game_pause(&test->game);
    int32_t frame = test->game.seat->next_action_frame;
    play_ms(test, 3000);
    press(test, BUTTON_MOUSE);
    play_ms(test, 2000);
    save(test);

    ServerFixture *fixture = test->fixture;
    assert_in_range(fixture_query(fixture, FILLED), 80, 92);
    assert_int_equal(fixture_query(fixture, "SELECT SUM(move_forward) FROM frames"), frame);
    assert_int_equal(fixture_query(fixture, "SELECT sim_frame FROM events WHERE event = 'pause'"),
                     frame + fixture_query(fixture, FILLED));
    assert_int_equal(fixture_replay(fixture, "1"), 1);
    finish(test);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_solo_world_stands_after_the_last_action_and_goes_on_without_the_keys),
        cmocka_unit_test(pauses_of_any_length_and_spacing_fill_no_frame_and_replay_exactly),
        cmocka_unit_test(a_pause_that_comes_late_stops_the_filling_and_loses_no_later_action),
        cmocka_unit_test(a_pause_outlasts_a_new_connection_but_not_its_limit),
        cmocka_unit_test(whoever_watches_a_player_sits_out_their_pause),
        cmocka_unit_test(a_shared_world_goes_on_and_fills_the_frames_without_movement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
