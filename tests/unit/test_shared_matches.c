// Matches that many seats share, and branches, on the server's core.
#include "common/base/text.h"
#include "server/core/match.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/fake_link.h"

// Even pawns start on one side and odd ones face them from 6 m away.
static const char YARD[] =
    "function Build(World)\n"
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(90000, 90000, 20)}\n"
    "  for row = 0, 7 do\n"
    "    World:AddStart(FVector.new(-300, 100 * row, 96), 0)\n"
    "    World:AddStart(FVector.new(300, 100 * row, 96), 180)\n"
    "  end\n"
    "  World:SetTimeLimit(10)\n"
    "end";

static Join in_match(Pace pace, int size)
{
    return (Join){1, {.match_name = "yard", .pace = pace}, .match_size = size};
}

static FixtureClient *seat_with(ServerFixture *fixture, Join join)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_send(client, &MESSAGE_JOIN, &join);
    fixture_settle(fixture);
    return client;
}

static void give(FixtureClient *client, Action action)
{
    int32_t seen = client->snapshot.world_frame;
    fixture_send_actions(client,
                         &(ActionRun){1, seen, client->step.sim_frame + 1, 1, {{action, seen}}});
}

static void play_both(ServerFixture *fixture, FixtureClient *const clients[2], Action first,
                      Action second, int frames)
{
    for (int i = 0; i < frames; i++) {
        give(clients[0], first);
        give(clients[1], second);
        fixture_settle(fixture);
    }
}

static const PawnState *own_state(const FixtureClient *client)
{
    return snapshot_find_pawn(&client->snapshot, client->joined.pawn);
}

static void leave(ServerFixture *fixture, FixtureClient *client)
{
    fixture_send(client, &MESSAGE_ABORT, &(Abort){1});
    fixture_settle(fixture);
}

static ServerFixture *duel(FixtureClient *clients[2])
{
    ServerFixture *fixture = fixture_create(YARD);
    for (int i = 0; i < 2; i++)
        clients[i] = seat_with(fixture, in_match(PACE_LOCKSTEP, 2));
    return fixture;
}

TEST(two_who_run_at_each_other_are_stopped_alike)
{
    FixtureClient *clients[2];
    ServerFixture *fixture = duel(clients);
    play_both(fixture, clients, (Action){.move_forward = 1}, (Action){.move_forward = 1}, 40);
    assert_near(own_state(clients[0])->position_cm.x, -34, 1e-9);
    assert_near(own_state(clients[1])->position_cm.x, -own_state(clients[0])->position_cm.x, 0);
    assert_true(clients[0]->step.collision && clients[1]->step.collision);
    fixture_destroy(fixture);
}

TEST(one_who_stands_still_blocks_and_is_not_shoved)
{
    for (int runner = 0; runner < 2; runner++) {
        FixtureClient *clients[2];
        ServerFixture *fixture = duel(clients);
        play_both(fixture, clients, (Action){.move_forward = (float)(1 - runner)},
                  (Action){.move_forward = (float)runner}, 60);
        assert_near(fabs(own_state(clients[1 - runner])->position_cm.x), 300, 0);
        assert_near(fabs(own_state(clients[runner])->position_cm.x), 300 - 68, 1e-9);
        fixture_destroy(fixture);
    }
}

TEST(two_who_fire_at_once_both_hit_and_each_hit_names_the_others_episode)
{
    FixtureClient *clients[2];
    ServerFixture *fixture = duel(clients);
    play_both(fixture, clients, (Action){0}, (Action){0}, 1);
    play_both(fixture, clients, (Action){.fire = true}, (Action){.fire = true}, 1);
    leave(fixture, clients[0]);
    leave(fixture, clients[1]);
    assert_int_equal(fixture_query(fixture,
                                   "SELECT count(*) FROM events JOIN episodes AS victim ON "
                                   "victim.episode_id = victim_episode_id "
                                   "WHERE event = 'hit' AND target_id = 'pawn_' || victim.pawn "
                                   "AND events.episode_id != victim_episode_id "
                                   "AND abs(data ->> 'distance_cm' - 566.06) < 0.01"),
                     2);
    fixture_destroy(fixture);
}

// Pawn 1 stands until frame 15, and then runs aside. At frame 30 pawn 0 fires where it stood.
static bool hits_having_seen(int32_t seen_world_frame, int32_t *rewind_frames)
{
    FixtureClient *clients[2];
    ServerFixture *fixture = duel(clients);
    play_both(fixture, clients, (Action){0}, (Action){0}, 15);
    play_both(fixture, clients, (Action){0}, (Action){.move_right = 1}, 15);
    fixture_send_actions(clients[0],
                         &(ActionRun){1, 29, 30, 1, {{{.fire = true}, seen_world_frame}}});
    give(clients[1], (Action){.move_right = 1});
    fixture_settle(fixture);
    bool hit = clients[0]->step.shots_hit == 1;
    leave(fixture, clients[0]);
    *rewind_frames =
        (int32_t)fixture_query(fixture, "SELECT rewind_frames FROM frames WHERE fire_pressed");
    assert_int_equal(fixture_replay(fixture, "pawn = 0"), 1);
    fixture_destroy(fixture);
    return hit;
}

TEST(a_shot_meets_others_where_its_shooter_saw_them_within_a_bound)
{
    int32_t rewind;
    assert_false(hits_having_seen(29, &rewind));
    assert_int_equal(rewind, 0);
    assert_true(hits_having_seen(14, &rewind));
    assert_int_equal(rewind, 15);
    assert_false(hits_having_seen(24, &rewind));
    assert_true(hits_having_seen(-1, &rewind));
    assert_int_equal(rewind, REWIND_FRAMES_MAX);
    assert_false(hits_having_seen(500, &rewind));
    assert_int_equal(rewind, 0);
}

TEST(a_stalled_seat_holds_a_match_once_and_for_its_timeout_and_may_come_back)
{
    FixtureClient *clients[2];
    ServerFixture *fixture = duel(clients);
    play_both(fixture, clients, (Action){0}, (Action){0}, 3);
    fixture_advance(fixture, 60 * NS_PER_S); // while nobody waits, nobody is late
    give(clients[0], (Action){0});
    fixture_advance(fixture, STALL_TIMEOUT_DEFAULT_S * NS_PER_S - 1);
    assert_int_equal(clients[0]->step.sim_frame, 2);
    fixture_advance(fixture, NS_PER_S / 5);
    for (int frame = 3; frame < 12; frame++) {
        assert_int_equal(clients[0]->step.sim_frame, frame);
        give(clients[0], (Action){0});
        fixture_settle(fixture);
    }

    give(clients[1], (Action){0});
    give(clients[0], (Action){0});
    fixture_settle(fixture);
    assert_int_equal(clients[1]->step.sim_frame, 12);
    assert_int_equal(clients[0]->step.sim_frame, 12);
    play_both(fixture, clients, (Action){0}, (Action){0}, 2);
    assert_int_equal(clients[1]->step.sim_frame, 14);
    assert_int_equal(clients[1]->step.filled_frames, 10);
    fixture_destroy(fixture);
}

TEST(a_match_refuses_a_seat_too_many_and_another_pace)
{
    FixtureClient *clients[2];
    ServerFixture *fixture = duel(clients);
    FixtureClient *third = seat_with(fixture, in_match(PACE_LOCKSTEP, 0));
    assert_string_equal(third->closed.code, "full");
    assert_contains(third->closed.message, "'yard' is full, with 2 seats");
    leave(fixture, clients[1]);
    assert_string_equal(seat_with(fixture, in_match(PACE_REALTIME, 0))->closed.code, "invalid");
    assert_int_equal(seat_with(fixture, in_match(PACE_LOCKSTEP, 0))->joined.pawn, 2);
    assert_string_equal(seat_with(fixture, in_match(PACE_LOCKSTEP, 17))->closed.code, "invalid");
    fixture_destroy(fixture);
}

TEST(unnamed_joins_are_grouped_and_a_group_that_is_not_full_starts_after_a_moment)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *clients[5];
    for (int i = 0; i < 5; i++) {
        clients[i] = seat_with(fixture, (Join){1, {.seed = 10 + i}, .match_size = 3});
        give(clients[i], (Action){0});
    }
    fixture_settle(fixture);
    for (int i = 0; i < 5; i++) {
        assert_int_equal(clients[i]->joined.seed, i < 3 ? 10 : 13);
        assert_int_equal(clients[i]->step.sim_frame, i < 3 ? 0 : -1);
    }
    fixture_advance(fixture, 2 * NS_PER_S);
    assert_int_equal(clients[4]->snapshot.pawns.count, 2);
    assert_int_equal(seat_with(fixture, (Join){1, {.seed = 20}, .match_size = 3})->joined.seed, 20);
    fixture_destroy(fixture);
}

TEST(a_wait_that_was_given_up_does_not_shorten_the_next)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *clients[3];
    for (int i = 0; i < 3; i++)
        clients[i] = seat_with(fixture, in_match(PACE_LOCKSTEP, 3));
    fixture_advance(fixture, NS_PER_S);
    give(clients[2], (Action){0});
    fixture_settle(fixture);
    server_kick(clients[2]->connection, "bad_message", "");
    fixture_advance(fixture, 60 * NS_PER_S);
    give(clients[0], (Action){0});
    fixture_advance(fixture, NS_PER_S);
    assert_int_equal(clients[0]->step.sim_frame, -1);
    fixture_destroy(fixture);
}

static const Match *only_match(const ServerFixture *fixture)
{
    assert_int_equal(fixture->server->matches.all.count, 1);
    return CONTAINER_OF(fixture->server->matches.all.first, Match, set_link);
}

TEST(a_realtime_match_stands_still_while_nobody_is_in_it_or_ready_to_enter)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *first = seat_with(fixture, in_match(PACE_REALTIME, 2));
    FixtureClient *idler = seat_with(fixture, in_match(PACE_REALTIME, 2));
    give(first, (Action){0});
    fixture_advance(fixture, 60 * NS_PER_S);
    assert_string_equal(first->closed.end_reason, "timeout");
    assert_int_equal(only_match(fixture)->world->frame, 299);
    give(idler, (Action){0});
    fixture_advance(fixture, 60 * NS_PER_S);
    assert_int_equal(fixture_replay(fixture, "true"), 2);
    fixture_destroy(fixture);
}

TEST(a_match_that_is_not_recorded_gathers_no_rows)
{
    ServerFixture *fixture = fixture_create(YARD);
    fixture->server->config.unrecorded = true;
    FixtureClient *clients[2];
    for (int i = 0; i < 2; i++)
        clients[i] = seat_with(fixture, in_match(PACE_LOCKSTEP, 2));
    play_both(fixture, clients, (Action){.move_right = 1}, (Action){.move_right = 1}, 5);
    assert_int_equal(only_match(fixture)->world->frame, 4);
    assert_int_equal(only_match(fixture)->match_log.unconfirmed_rows, 0);
    fixture_destroy(fixture);
}

// A crowd

typedef struct Player {
    FakeLink *link;
    SimtraceSeat *seat;
} Player;

static SimtraceAction random_action(Random *random)
{
    return (SimtraceAction){
        (float)random_between(random, -1, 1), (float)random_between(random, -0.5, 1),
        (float)random_between(random, -1, 1), 0,
        random_chance(random, 0.02),          random_chance(random, 0.3)};
}

// Sixteen pawns, of which six come late. One is far away, one loses its connection, and one leaves.
static void play_crowd(ServerFixture *fixture)
{
    Player players[16] = {0};
    Random random = random_seeded(1, 0);
    for (int tick = 0; tick < 16000 / 16; tick++) {
        for (int i = 0; i < 16; i++) {
            Player *player = &players[i];
            if (!player->link)
                player->link = fake_link_create(
                    fixture, i == 1 ? (LinkConditions){150, 20, 0.05} : (LinkConditions){0},
                    (uint64_t)i);
            if (tick == MAX(i - 9, 0) * 31)
                player->seat = simtrace_join(
                    player->link->client,
                    &(SimtraceJoinOptions){.pace = SIMTRACE_PACE_REALTIME, 4, .match = "yard"},
                    NULL);
            for (int due = player->seat ? simtrace_seat_actions_due(player->seat) : 0; due > 0;
                 due--) {
                SimtraceAction action = random_action(&random);
                simtrace_act(player->seat, &action, NULL);
            }
            if (i == 2 && tick == 200)
                simtrace_abort(player->seat);
            if (i == 3 && tick == 250)
                server_disconnect(player->link->peer->connection);
            if (i == 3 && tick >= 250)
                fixture_advance(fixture, NS_PER_MS);
            else
                fake_link_tick(player->link);
        }
    }
    for (int i = 0; i < 16; i++) {
        if (i != 3)
            server_disconnect(players[i].link->peer->connection);
        fake_link_destroy(players[i].link);
    }
}

TEST(sixteen_pawns_with_late_joins_a_disconnect_and_a_far_player_replay_exactly)
{
    ServerFixture *fixture = fixture_create(YARD);
    play_crowd(fixture);
    fixture_advance(fixture, END_ANSWER_MAX_S * NS_PER_S);
    assert_int_equal(
        fixture_query(fixture, "SELECT count(*) FROM episodes WHERE status = 'complete'"), 15);
    // The one whose connection was lost.
    assert_true(
        fixture_query(fixture, "SELECT filled_frames FROM episodes WHERE status = 'incomplete'") >
        100);
    assert_int_equal(fixture_query(fixture, "SELECT count(DISTINCT match_id) FROM episodes"), 1);
    assert_true(fixture_query(fixture, "SELECT count(DISTINCT first_world_frame) FROM episodes") >
                6);
    assert_int_equal(
        fixture_query(fixture, "SELECT count(*) FROM episodes WHERE first_world_frame % 3"), 0);
    assert_true(fixture_query(fixture, "SELECT count(victim_episode_id) FROM events") > 50);
    assert_true(fixture_query(fixture, "SELECT sum(collision) FROM frames") > 20);
    assert_true(fixture_query(fixture, "SELECT max(filled_frames) FROM episodes") > 100);
    assert_int_equal(fixture_query(fixture,
                                   "SELECT max(n) FROM (SELECT count(DISTINCT state_hash) AS n "
                                   "FROM frames GROUP BY world_frame)"),
                     1);

    assert_int_equal(fixture_replay(fixture, "true"), 16);
    assert_int_equal(fixture_replay(fixture, "pawn = 15"), 1);
    assert_int_equal(fixture_query(fixture,
                                   "UPDATE action_data SET move_right = 0 WHERE pawn = 0 AND "
                                   "world_frame = 20 RETURNING 1"),
                     1);
    assert_int_equal(fixture_replay(fixture, "pawn = 15"), 0);
    fixture_destroy(fixture);
}

TEST(an_episode_that_is_saved_replays_even_if_its_fellows_never_are)
{
    FixtureClient *clients[2];
    ServerFixture *fixture = duel(clients);
    play_both(fixture, clients, (Action){.move_forward = 1, .fire = true},
              (Action){.axes = {0.1F, 1}}, 40);
    leave(fixture, clients[0]);
    assert_string_equal(clients[0]->closed.code, "saved");
    assert_true(match_set_still_needs(&fixture->server->matches, clients[0]->closed.episode_id));
    fixture->disk_full = true;
    leave(fixture, clients[1]);
    fixture->disk_full = false;
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM episodes"), 1);
    assert_int_equal(fixture_replay(fixture, "true"), 1);
    fixture_destroy(fixture);
}

// Branches

static FixtureClient *branch_from(ServerFixture *fixture, int pawn, int32_t frame, Pace pace)
{
    Join join = {1, {.pace = pace}, .from_frame = frame};
    sqlite3_stmt *query;
    sqlite3_prepare_v2(fixture->runner.database,
                       "SELECT episode_id FROM episodes WHERE pawn = ? ORDER BY episode_key", -1,
                       &query, NULL);
    sqlite3_bind_int(query, 1, pawn);
    TEXT_COPY(join.from_episode_id, sqlite3_step(query) == SQLITE_ROW
                                        ? (const char *)sqlite3_column_text(query, 0)
                                        : "episode_nonesuch");
    sqlite3_finalize(query);
    return seat_with(fixture, join);
}

// Pawn 0 stands for 40 frames, and pawn 1 enters at frame 6 and walks into it.
static ServerFixture *record_late_walker(void)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *clients[2] = {seat_with(fixture, in_match(PACE_LOCKSTEP, 2))};
    fixture_advance(fixture, 2 * NS_PER_S);
    for (int frame = 0; frame < 6; frame++) {
        give(clients[0], (Action){0});
        fixture_settle(fixture);
    }
    clients[1] = seat_with(fixture, in_match(PACE_LOCKSTEP, 2));
    give(clients[1], (Action){.move_forward = 1});
    play_both(fixture, clients, (Action){0}, (Action){.move_forward = 1}, 50);
    leave(fixture, clients[0]);
    leave(fixture, clients[1]);
    assert_int_equal(
        fixture_query(fixture, "SELECT first_world_frame FROM episodes WHERE pawn = 1"), 6);
    return fixture;
}

// Of the newest episode, from its parent. It is -1 if none differs.
static int64_t first_differing_frame(const ServerFixture *fixture)
{
    return fixture_query(
        fixture,
        "SELECT ifnull(min(a.sim_frame), -1) FROM episodes AS e JOIN frames AS a USING "
        "(episode_id) "
        "JOIN frames AS b ON b.episode_id = e.parent_episode_id AND b.sim_frame = a.sim_frame "
        "WHERE episode_key = (SELECT max(episode_key) FROM episodes) AND a.state_hash != "
        "b.state_hash");
}

TEST(a_branch_equals_its_parent_on_the_same_inputs_and_differs_from_its_frame_on_others)
{
    ServerFixture *fixture = record_late_walker();
    for (int32_t from = 0; from <= 20; from += 20) {
        for (int same = 0; same < 2; same++) {
            FixtureClient *client = branch_from(fixture, 1, from, PACE_LOCKSTEP);
            assert_int_equal(client->step.sim_frame, from - 1);
            while (client->step.sim_frame < 49) {
                give(client, (Action){.axes = {same ? 0 : 0.5F, 1}});
                fixture_settle(fixture);
            }
            leave(fixture, client);
            assert_int_equal(first_differing_frame(fixture), same ? -1 : from);
            assert_int_equal(
                fixture_replay(fixture, "episode_key = (SELECT max(episode_key) FROM episodes)"),
                1);
        }
    }
    assert_int_equal(fixture_query(fixture, "SELECT sum(copied) FROM frames"), 2 * 20);
    fixture_destroy(fixture);
}

TEST(a_branch_outlives_the_pawns_whose_record_ends_and_may_run_in_realtime)
{
    ServerFixture *fixture = record_late_walker();
    FixtureClient *client = branch_from(fixture, 0, 56, PACE_REALTIME);
    fixture_advance(fixture, NS_PER_S);
    assert_int_equal(client->step.sim_frame, 55);
    give(client, (Action){.move_forward = 1});
    fixture_advance(fixture, 20 * NS_PER_S);
    assert_string_equal(client->closed.end_reason, "timeout");
    assert_int_equal(client->snapshot.pawns.count, 1);
    assert_int_equal(fixture_replay(fixture, "branch_frame = 56"), 1);
    fixture_destroy(fixture);
}

TEST(a_branch_that_cannot_be_made_is_refused_in_words)
{
    ServerFixture *fixture = record_late_walker();
    assert_contains(branch_from(fixture, 7, 0, PACE_LOCKSTEP)->closed.message,
                    "there is no episode episode_nonesuch");
    assert_contains(branch_from(fixture, 1, 51, PACE_LOCKSTEP)->closed.message,
                    "from 0 to 50, and not at 51");
    assert_contains(branch_from(fixture, 1, -1, PACE_LOCKSTEP)->closed.message, "not at -1");
    fixture_query(fixture, "UPDATE frame_data SET x_cm = 0 WHERE sim_frame = 5 RETURNING 1");
    assert_contains(branch_from(fixture, 1, 9, PACE_LOCKSTEP)->closed.message,
                    "diverges at frame 5, in x_cm");
    fixture_query(fixture, "UPDATE episodes SET sim_version = 99 RETURNING 1");
    assert_contains(branch_from(fixture, 1, 3, PACE_LOCKSTEP)->closed.message, "sim_version 99");
    fixture_destroy(fixture);
}

TEST(a_record_in_which_a_pawn_never_enters_fails_its_replay_and_its_branch)
{
    ServerFixture *fixture = record_late_walker();
    fixture_query(fixture, "DELETE FROM influences WHERE kind = 'enter' AND pawn = 0 RETURNING 1");
    assert_string_equal(branch_from(fixture, 0, 3, PACE_LOCKSTEP)->closed.code, "incomplete");
    assert_int_equal(fixture_replay(fixture, "pawn = 0"), 0);
    fixture_destroy(fixture);
}

TEST(a_branch_whose_client_goes_or_whose_server_stops_leaves_nothing_running)
{
    for (int stops = 0; stops < 2; stops++) {
        for (int is_loaded = 0; is_loaded < 2; is_loaded++) {
            ServerFixture *fixture = record_late_walker();
            fixture->workers_stalled = is_loaded;
            fixture->disk_stalled = !is_loaded;
            Join join = {1, .capture = true, .from_frame = 50};
            TEXT_COPY(join.from_episode_id, fixture->clients.items[1]->closed.episode_id);
            FixtureClient *client = seat_with(fixture, join);
            assert_int_equal(client->steps, 0);
            if (stops)
                server_stop(fixture->server, STATUS_COMPLETE);
            else
                server_disconnect(client->connection);
            fixture->workers_stalled = fixture->disk_stalled = false;
            fixture_settle(fixture);
            assert_int_equal(
                fixture->server->matches.all.count + fixture->server->matches.seats.count, 0);
            assert_int_equal(fixture->server->branches.catching_up, 0);
            fixture_destroy(fixture);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(two_who_run_at_each_other_are_stopped_alike),
        cmocka_unit_test(one_who_stands_still_blocks_and_is_not_shoved),
        cmocka_unit_test(two_who_fire_at_once_both_hit_and_each_hit_names_the_others_episode),
        cmocka_unit_test(a_shot_meets_others_where_its_shooter_saw_them_within_a_bound),
        cmocka_unit_test(a_stalled_seat_holds_a_match_once_and_for_its_timeout_and_may_come_back),
        cmocka_unit_test(a_wait_that_was_given_up_does_not_shorten_the_next),
        cmocka_unit_test(a_realtime_match_stands_still_while_nobody_is_in_it_or_ready_to_enter),
        cmocka_unit_test(a_match_that_is_not_recorded_gathers_no_rows),
        cmocka_unit_test(a_match_refuses_a_seat_too_many_and_another_pace),
        cmocka_unit_test(
            unnamed_joins_are_grouped_and_a_group_that_is_not_full_starts_after_a_moment),
        cmocka_unit_test(
            sixteen_pawns_with_late_joins_a_disconnect_and_a_far_player_replay_exactly),
        cmocka_unit_test(an_episode_that_is_saved_replays_even_if_its_fellows_never_are),
        cmocka_unit_test(
            a_branch_equals_its_parent_on_the_same_inputs_and_differs_from_its_frame_on_others),
        cmocka_unit_test(a_branch_outlives_the_pawns_whose_record_ends_and_may_run_in_realtime),
        cmocka_unit_test(a_branch_that_cannot_be_made_is_refused_in_words),
        cmocka_unit_test(a_record_in_which_a_pawn_never_enters_fails_its_replay_and_its_branch),
        cmocka_unit_test(a_branch_whose_client_goes_or_whose_server_stops_leaves_nothing_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
