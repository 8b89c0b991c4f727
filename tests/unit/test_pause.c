// The game, pausing and going on, against the server's core on a slow link.
#include "client/play/game.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

#define PICTURE_MS 7
#define PAUSES "SELECT COUNT(*) FROM events WHERE event = 'pause'"
#define FILLED "SELECT COUNT(*) FROM frames WHERE input_source = 'filled'"

static const Weather FAR_AWAY = {.round_trip_ms = 150, .jitter_ms = 20};

typedef struct Table {
    ServerFixture *fixture;
    FakeLink *link;
    Screen screen;
    Game game;
    double largest_move_cm; // of the eye, between two pictures
} Table;

// As in a hidden tab, the game is not updated.
static void wait_ms(Table *table, int duration_ms)
{
    for (int ms = 0; ms < duration_ms; ms++)
        fake_link_tick(table->link);
}

static void play_ms(Table *table, int duration_ms)
{
    for (int ms = 0; ms < duration_ms; ms += PICTURE_MS) {
        Vec3 before_cm = local_player_camera(&table->game.local_player).position_cm;
        game_update(&table->game, &table->screen);
        Vec3 after_cm = local_player_camera(&table->game.local_player).position_cm;
        table->largest_move_cm =
            greater(table->largest_move_cm, vec3_distance(before_cm, after_cm));
        wait_ms(table, PICTURE_MS);
    }
}

static void press(Table *table, Button button)
{
    game_handle_input(&table->game, &(InputEvent){INPUT_EVENT_PRESS, .button = button});
}

// The player is walking when it returns.
static Table *start(Weather weather, uint64_t seed, const char *match)
{
    Table *table = memory_new(1, sizeof *table);
    table->fixture = fixture_create(NULL);
    table->link = fake_link_create(table->fixture, weather, seed);
    table->link->keeps_events = true;
    game_start(&table->game, table->link->client,
               &(GamePlan){{.no_capture = true, .match = match}, .episodes = 1}, &table->screen);
    while (table->game.phase != GAME_READY) {
        wait_ms(table, 1);
        game_update(&table->game, &table->screen);
    }
    press(table, BUTTON_W);
    play_ms(table, 500);
    return table;
}

static void save(Table *table)
{
    press(table, BUTTON_ESCAPE);
    while (game_update(&table->game, &table->screen))
        wait_ms(table, 1);
    assert_int_equal(table->game.saved.count, 1);
}

static void finish(Table *table)
{
    game_free(&table->game);
    fixture_destroy(table->fixture);
    fake_link_destroy(table->link);
    free(table);
}

TEST(a_solo_world_stands_after_the_last_action_and_goes_on_without_the_keys)
{
    Table *table = start(FAR_AWAY, 1, NULL);
    const SimtraceSeat *seat = table->game.seat;
    game_pause(&table->game);
    int32_t frame = seat->next_action_frame;
    wait_ms(table, 5000);
    play_ms(table, 1000);
    assert_true(game_is_paused(&table->game));
    assert_int_equal(seat->state.frame, frame - 1);
    assert_int_equal(seat->next_action_frame, frame);

    table->largest_move_cm = 0;
    press(table, BUTTON_MOUSE);
    play_ms(table, 2000);
    assert_in_range(seat->next_action_frame - frame, 58, 63);
    assert_int_equal(seat->corrections, 0);
    // The pawn slows from 600 cm/s, which is 4.2 cm a picture.
    assert_true(table->largest_move_cm > 0 && table->largest_move_cm < 5);
    save(table);

    ServerFixture *fixture = table->fixture;
    assert_int_equal(fixture_query(fixture, FILLED), 0);
    assert_int_equal(
        fixture_query(fixture, "SELECT SUM(move_forward) + SUM(fire_pressed) FROM frames"), frame);
    assert_int_equal(fixture_query(fixture, "SELECT group_concat(sim_frame) FROM events"), frame);
    assert_in_range(fixture_query(fixture, "SELECT data ->> 'duration_ms' FROM events"), 5900,
                    6100);
    fixture->records_replays = true;
    assert_int_equal(fixture_replay(fixture, "1"), 1);
    assert_int_equal(fixture_query(fixture, PAUSES), 2);
    finish(table);
}

TEST(pauses_of_any_length_and_spacing_fill_no_frame_and_replay_exactly)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        Table *table = start(seed % 2 ? FAR_AWAY : (Weather){0}, seed, NULL);
        Random random = random_seeded(seed, 1);
        for (int i = 0; i < 60; i++) {
            game_pause(&table->game);
            wait_ms(table, (int)random_between(&random, 0, i % 2 ? 60 : 600));
            press(table, table->game.local_player.latest.position_cm.x < 400 ? BUTTON_W : BUTTON_S);
            play_ms(table, (int)random_between(&random, -20, i % 3 ? 100 : 400));
            if (i % 5 == 0)
                press(table, BUTTON_MOUSE);
        }
        game_pause(&table->game);
        int32_t given = table->game.seat->next_action_frame;
        save(table);
        assert_int_equal(fixture_query(table->fixture, "SELECT frame_count FROM episodes"), given);
        assert_int_equal(fixture_query(table->fixture, FILLED), 0);
        assert_in_range(fixture_query(table->fixture, PAUSES), 20, 60);
        assert_int_equal(fixture_replay(table->fixture, "1"), 1);
        finish(table);
    }
}

TEST(a_pause_that_comes_late_stops_the_filling_and_loses_no_later_action)
{
    Table *table = start(FAR_AWAY, 2, NULL);
    wait_ms(table, 1000);
    game_pause(&table->game);
    wait_ms(table, 3000);
    int32_t filled = table->game.seat->state.filled_frames;
    assert_in_range(filled, 20, 31);
    press(table, BUTTON_SPACE);
    play_ms(table, 2000);
    save(table);
    assert_int_equal(fixture_query(table->fixture, FILLED), filled);
    assert_int_equal(fixture_query(table->fixture, "SELECT SUM(jump_pressed) FROM frames"), 1);
    finish(table);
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
    Table *table = start(FAR_AWAY, 3, "together");
    game_pause(&table->game);
    int32_t frame = table->game.seat->next_action_frame;
    play_ms(table, 3000);
    press(table, BUTTON_MOUSE);
    play_ms(table, 2000);
    save(table);

    ServerFixture *fixture = table->fixture;
    assert_in_range(fixture_query(fixture, FILLED), 80, 92);
    assert_int_equal(fixture_query(fixture, "SELECT SUM(move_forward) FROM frames"), frame);
    assert_int_equal(fixture_query(fixture, "SELECT sim_frame FROM events WHERE event = 'pause'"),
                     frame + fixture_query(fixture, FILLED));
    assert_int_equal(fixture_replay(fixture, "1"), 1);
    finish(table);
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
