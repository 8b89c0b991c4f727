// What the game tells its player and what it records, against the server's core.
#include "client/play/game.h"
#include "server/scenario/shipped_scenarios.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

#define SHOTS "SELECT SUM(fire_pressed) FROM frames"
#define SHORT_ARENA "{\"pawns\":2,\"seconds\":2}"

typedef struct Player {
    FakeLink *link;
    Screen screen;
    Game game;
} Player;

static void play_ms(Player *player, int duration_ms)
{
    for (int ms = 0; ms < duration_ms; ms++) {
        if (ms % 8 == 0)
            game_update(&player->game, &player->screen);
        fake_link_tick(player->link);
    }
}

static void give(Player *player, InputEventKind kind, Button button)
{
    game_handle_input(&player->game, &(InputEvent){kind, .button = button});
}

static Player *arrive(ServerFixture *fixture, GamePlan plan)
{
    Player *player = memory_new(1, sizeof *player);
    player->link = fake_link_create(fixture, (LinkConditions){.round_trip_ms = 60}, 1);
    player->link->keeps_events = true;
    plan.join.no_capture = true;
    plan.input_settings = INPUT_SETTINGS_DEFAULT;
    game_start(&player->game, player->link->client, &plan, &player->screen);
    play_ms(player, 200);
    return player;
}

static void save(Player *player)
{
    give(player, INPUT_EVENT_PRESS, BUTTON_ESCAPE);
    while (player->game.phase != GAME_OVER)
        play_ms(player, 8);
}

// After fixture_destroy.
static void player_free(Player *player)
{
    game_free(&player->game);
    fake_link_destroy(player->link);
    free(player);
}

TEST(a_double_click_that_starts_or_resumes_a_world_is_no_shot)
{
    ServerFixture *fixture = fixture_create(NULL);
    Player *player = arrive(fixture, (GamePlan){0});
    for (int i = 0; i < 2; i++) {
        give(player, INPUT_EVENT_PRESS, BUTTON_MOUSE);
        play_ms(player, 400);
        give(player, INPUT_EVENT_PRESS, BUTTON_MOUSE);
        play_ms(player, 200);
        give(player, INPUT_EVENT_PRESS, BUTTON_MOUSE); // the only one that is meant
        play_ms(player, 200);
        game_pause(&player->game);
        play_ms(player, 200);
    }
    save(player);
    assert_int_equal(fixture_query(fixture, SHOTS), 2);
    fixture_destroy(fixture);
    player_free(player);
}

TEST(keys_and_sticks_that_are_held_through_a_pause_count_from_its_end)
{
    ServerFixture *fixture = fixture_create(NULL);
    Player *player = arrive(fixture, (GamePlan){{.scenario = "playroom"}});
    give(player, INPUT_EVENT_REPEAT, BUTTON_W);
    give(player, INPUT_EVENT_REPEAT, BUTTON_E);
    play_ms(player, 100);
    assert_int_equal(player->game.phase, GAME_READY);
    game_handle_input(&player->game, &(InputEvent){INPUT_EVENT_MOVE_STICK, .right = 1});
    play_ms(player, 300);
    game_pause(&player->game);
    play_ms(player, 300);
    game_take_mouse(&player->game);
    give(player, INPUT_EVENT_REPEAT, BUTTON_W);
    give(player, INPUT_EVENT_REPEAT, BUTTON_E);
    give(player, INPUT_EVENT_REPEAT, BUTTON_SPACE);
    play_ms(player, 300);
    save(player);
    assert_int_equal(fixture_query(fixture, "SELECT COUNT(*) FROM events WHERE event = 'pause'"),
                     1);
    assert_int_equal(
        fixture_query(fixture, "SELECT MIN(move_forward = 1 AND move_right = 1 AND "
                               "buttons = 1 AND NOT jump_pressed) FROM frames WHERE sim_frame > 5"),
        1);
    fixture_destroy(fixture);
    player_free(player);
}

TEST(an_episode_is_raw_only_if_its_mouse_always_was)
{
    ServerFixture *fixture = fixture_create(NULL);
    Player *player = arrive(fixture, (GamePlan){0});
    const MouseMode MODES[][3] = {{MOUSE_UNKNOWN, MOUSE_UNKNOWN, MOUSE_UNKNOWN},
                                  {MOUSE_RAW, MOUSE_ADJUSTED, MOUSE_RAW},
                                  {MOUSE_RAW, MOUSE_UNKNOWN, MOUSE_RAW}};
    for (size_t episode = 0; episode < COUNT_OF(MODES); episode++) {
        give(player, INPUT_EVENT_PRESS, BUTTON_SPACE);
        for (size_t i = 0; i < 3; i++) {
            player->screen.mouse_mode = MODES[episode][i];
            play_ms(player, 100);
        }
        give(player, INPUT_EVENT_PRESS, BUTTON_R);
        play_ms(player, 500);
    }
    save(player);
    assert_int_equal(fixture_query(fixture, "SELECT SUM(settings ->> 'raw_mouse' IS CASE seed WHEN "
                                            "1 THEN 0 WHEN 2 THEN 1 END) FROM episodes"),
                     3);
    fixture_destroy(fixture);
    player_free(player);
}

TEST(a_result_is_shown_before_any_input_starts_the_next_episode)
{
    ServerFixture *fixture = fixture_create(NULL);
    Player *player = arrive(fixture, (GamePlan){{.params = "{\"seconds\":0.5}"}});
    assert_string_equal(game_title(&player->game), "Range");
    give(player, INPUT_EVENT_PRESS, BUTTON_SPACE);
    play_ms(player, 100);
    assert_string_equal(game_caption(&player->game), game_goal(&player->game));
    play_ms(player, 800);
    assert_string_equal(player->game.result.text, "Time ran out");
    give(player, INPUT_EVENT_PRESS, BUTTON_MOUSE);
    give(player, INPUT_EVENT_PRESS, BUTTON_A);
    give(player, INPUT_EVENT_RELEASE, BUTTON_A);
    play_ms(player, 1000);
    assert_int_equal(player->game.phase, GAME_READY);
    give(player, INPUT_EVENT_PRESS, BUTTON_W);
    play_ms(player, 200);
    save(player);
    assert_int_equal(player->game.saved.count, 2);
    assert_int_equal(fixture_query(fixture, "SELECT SUM(fire_pressed OR move_right) FROM frames"),
                     0);
    fixture_destroy(fixture);
    player_free(player);
}

TEST(the_result_of_a_match_names_its_winner)
{
    static const struct {
        int32_t own, teams, scores[3];
        const char *text, *text_if_others_play_on;
    } CASES[] = {
        {1, 2, {5, 3}, "Your team won, 5 to 3", "Your time is up. Your team leads, 5 to 3"},
        {1, 2, {0, 1}, "You lost. Team 2 won, 1 to 0", "Your time is up. Team 2 leads, 1 to 0"},
        {2, 2, {4, 4}, "A draw, 4 to 4", "Your time is up. The teams are level, 4 to 4"},
        {0, 3, {-2, -3, -1}, "Team 3 won, -1 to -2", "Your time is up. Team 3 leads, -1 to -2"},
        {1, 1, {5}, "Time ran out", "Time ran out"},
    };
    SimtraceSeat *seat = memory_new(1, sizeof *seat);
    TEXT_COPY(seat->closed.end_reason, "timeout");
    array_push(&seat->latest_snapshot.pawns, (PawnSnapshot){0});
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        seat->latest_snapshot.pawns.items[0].team = CASES[i].own;
        memcpy(seat->latest_snapshot.scores, CASES[i].scores, sizeof CASES[i].scores);
        EpisodeResult result = episode_result_of(seat, CASES[i].teams);
        assert_string_equal(result.text, CASES[i].text);
        assert_int_equal(result.is_good, i == 0);
        array_push(&seat->latest_snapshot.pawns, (PawnSnapshot){1});
        result = episode_result_of(seat, CASES[i].teams);
        assert_string_equal(result.text, CASES[i].text_if_others_play_on);
        seat->latest_snapshot.pawns.count = 1;
    }
    snapshot_free(&seat->latest_snapshot);
    free(seat);
}

static void play_both_ms(Player *players[2], int duration_ms)
{
    for (int ms = 0; ms < duration_ms; ms += 16) {
        play_ms(players[0], 8);
        play_ms(players[1], 8);
    }
}

TEST(only_the_last_to_play_is_told_that_a_match_is_decided)
{
    ServerFixture *fixture = fixture_create(NULL);
    GamePlan plan = {{.scenario = "arena", .params = SHORT_ARENA}};
    Player *players[2];
    players[0] = arrive(fixture, plan);
    players[1] = arrive(fixture, plan);
    for (size_t i = 0; i < 2; i++) {
        give(players[i], INPUT_EVENT_PRESS, BUTTON_SPACE);
        play_both_ms(players, 800);
    }
    play_both_ms(players, 2500);
    assert_string_equal(players[0]->game.result.text,
                        "Your time is up. The teams are level, 0 to 0");
    assert_string_equal(players[1]->game.result.text, "A draw, 0 to 0");
    save(players[0]);
    save(players[1]);
    fixture_destroy(fixture);
    player_free(players[0]);
    player_free(players[1]);
}

TEST(a_join_that_is_repeated_on_another_connection_gets_the_same_seat)
{
    ServerFixture *fixture = fixture_create(NULL);
    Player *player = arrive(fixture, (GamePlan){{.match = "yard", .match_size = 1}});
    const SimtraceSeat *seat = player->game.seat;
    Join other = seat->join;
    other.token[TOKEN_SIZE - 2] = 'x';
    FixtureClient *stranger = fixture_connect(fixture), *returned = fixture_connect(fixture);
    fixture_send(stranger, &MESSAGE_JOIN, &other);
    fixture_send(returned, &MESSAGE_JOIN, &seat->join);
    fixture_settle(fixture);
    assert_string_equal(stranger->closed.code, "full");
    assert_string_equal(returned->closed.code, "");
    assert_string_equal(returned->joined.token, seat->joined.token);
    fixture_destroy(fixture);
    player_free(player);
}

TEST(every_shipped_world_has_a_title_and_a_goal)
{
    for (size_t i = 0; scenario_shipped_at(i); i++) {
        ServerFixture *fixture = fixture_create(NULL);
        Player *player = arrive(fixture, (GamePlan){{.scenario = scenario_shipped_at(i)->name}});
        const WorldDescription *description = &player->game.seat->joined.description;
        assert_true(description->title[0] && description->goal[0]);
        save(player);
        fixture_destroy(fixture);
        player_free(player);
    }
}

TEST(a_person_who_names_only_a_match_gets_the_world_of_the_last_one)
{
    ServerFixture *fixture = fixture_create(NULL);
    const SimtraceJoinOptions JOINS[] = {
        {.scenario = "arena", .params = SHORT_ARENA, .match = "yard"},
        {.match = "yard"},
        {.match = "other"},
        {.scenario = "maze", .match = "yard"},
        {.match = "yard"},
    };
    const char *const WORLDS[] = {"arena", "arena", "range", "maze", "maze"};
    Player *players[COUNT_OF(JOINS)];
    for (size_t i = 0; i < COUNT_OF(JOINS); i++) {
        players[i] = arrive(fixture, (GamePlan){JOINS[i]});
        assert_string_equal(players[i]->game.scenario, WORLDS[i]);
        assert_int_equal(simtrace_seat_match_size(players[i]->game.seat), i < 2 ? 2 : 16);
        save(players[i]);
    }
    fixture_destroy(fixture);
    for (size_t i = 0; i < COUNT_OF(JOINS); i++)
        player_free(players[i]);
}

static void go_on_in_another_game(const char *match)
{
    ServerFixture *fixture = fixture_create(NULL);
    GamePlan plan = {{.match = match}};
    Player *first = arrive(fixture, plan);
    give(first, INPUT_EVENT_PRESS, BUTTON_W);
    play_ms(first, 500);
    game_pause(&first->game);
    play_ms(first, 1000);

    plan.resume_token = first->game.seat->joined.token;
    Player *second = arrive(fixture, plan);
    assert_true(game_is_paused(&second->game));
    give(second, INPUT_EVENT_PRESS, BUTTON_D);
    play_ms(second, 1000);
    int32_t filled = second->game.seat->state.filled_frames;
    play_ms(second, 1000);
    save(second);
    assert_int_equal(fixture_query(fixture, "SELECT COUNT(*) FROM episodes"), 1);
    assert_int_equal(fixture_query(fixture, "SELECT filled_frames FROM episodes"),
                     match ? filled : 0);
    assert_in_range(fixture_query(fixture, "SELECT SUM(move_right) FROM frames"), 55, 66);
    assert_int_equal(fixture_replay(fixture, "1"), 1);

    // A game that comes after the end learns that the episode was saved, and takes the next seed.
    Player *third = arrive(fixture, plan);
    assert_int_equal(third->game.phase, GAME_READY);
    assert_int_equal(third->game.seed, 1);
    save(third);
    fixture_destroy(fixture);
    player_free(first);
    player_free(second);
    player_free(third);
}

TEST(a_token_lets_another_game_go_on_with_the_same_episode)
{
    go_on_in_another_game(NULL);
    go_on_in_another_game("together");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_double_click_that_starts_or_resumes_a_world_is_no_shot),
        cmocka_unit_test(keys_and_sticks_that_are_held_through_a_pause_count_from_its_end),
        cmocka_unit_test(an_episode_is_raw_only_if_its_mouse_always_was),
        cmocka_unit_test(a_result_is_shown_before_any_input_starts_the_next_episode),
        cmocka_unit_test(the_result_of_a_match_names_its_winner),
        cmocka_unit_test(only_the_last_to_play_is_told_that_a_match_is_decided),
        cmocka_unit_test(a_join_that_is_repeated_on_another_connection_gets_the_same_seat),
        cmocka_unit_test(every_shipped_world_has_a_title_and_a_goal),
        cmocka_unit_test(a_person_who_names_only_a_match_gets_the_world_of_the_last_one),
        cmocka_unit_test(a_token_lets_another_game_go_on_with_the_same_episode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
