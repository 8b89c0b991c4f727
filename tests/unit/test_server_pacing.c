#include "common/base/clock.h"
#include "common/base/random.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

#define FRAME_NS (NS_PER_S / FRAMES_PER_SECOND + 1)

static const Action STAND = {0};

static FixtureClient *start_realtime(ServerFixture *fixture)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_join(fixture, client, 1, PACE_REALTIME, false);
    fixture_act(fixture, client, 1, 0, STAND);
    return client;
}

// Replays the store's only episode, without recording it.
TEST(a_realtime_world_waits_for_its_first_action_and_then_keeps_30_hz)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = fixture_connect(fixture);
    fixture_join(fixture, client, 1, PACE_REALTIME, false);
    fixture_advance(fixture, 3 * NS_PER_S);
    assert_int_equal(client->step.sim_frame, -1);

    fixture_act(fixture, client, 1, 0, STAND);
    fixture_advance(fixture, 50 * NS_PER_S - 1);
    assert_int_equal(client->step.sim_frame, 1498);
    fixture_advance(fixture, 1);
    assert_int_equal(client->step.sim_frame, 1499);
    assert_near(tick_clock_summary(&fixture->server->scheduler.tick_clock).rate_hz, 30, 1e-6);
    fixture_destroy(fixture);
}

// A checkpoint writes each new page once more, so this is one less than the benchmark's ratio.
TEST(a_crowd_writes_each_page_to_the_wal_less_than_twice_and_flushes_twice_a_second)
{
    ServerFixture *fixture = fixture_create(NULL);
    for (int i = 0; i < 100; i++) {
        start_realtime(fixture);
        fixture_advance(fixture, FRAME_NS / 5);
    }
    fixture_advance(fixture, NS_PER_S);
    int written, unused;
    sqlite3_db_status(fixture->runner.database, SQLITE_DBSTATUS_CACHE_WRITE, &written, &unused,
                      true);
    int64_t pages = fixture_query(fixture, "PRAGMA page_count");
    for (int i = 0; i < 4 * FRAMES_PER_SECOND; i++) {
        fixture_advance(fixture, FRAME_NS);
        int64_t unstored = fixture->server->recording_context.totals.frames -
                           fixture_query(fixture, "SELECT sum(frame_count) FROM episodes");
        assert_in_range(unstored, 0, 100 * FRAMES_PER_SECOND / 2);
    }
    sqlite3_db_status(fixture->runner.database, SQLITE_DBSTATUS_CACHE_WRITE, &written, &unused,
                      true);
    pages = fixture_query(fixture, "PRAGMA page_count") - pages;
    assert_in_range(written, pages, 2 * pages);
    fixture_destroy(fixture);
}

TEST(a_short_stall_is_made_up_for_without_a_burst)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start_realtime(fixture);
    fixture->now_ns += NS_PER_S / 2;
    fixture_advance(fixture, 20 * NS_PER_MS);
    assert_int_equal(client->step.sim_frame, 0);
    fixture_advance(fixture, 3 * NS_PER_S - fixture->now_ns);
    assert_int_equal(client->step.sim_frame, 89);
    assert_int_equal(fixture->server->scheduler.tick_clock.skipped, 0);
    fixture_destroy(fixture);
}

TEST(a_long_stall_is_skipped_and_counted)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start_realtime(fixture);
    fixture->now_ns += 10 * NS_PER_S + FRAME_NS;
    fixture_advance(fixture, NS_PER_S);
    assert_int_equal(client->step.sim_frame, 30);
    assert_int_equal(fixture->server->scheduler.tick_clock.skipped, 300);
    fixture_destroy(fixture);
}

TEST(sending_more_actions_does_not_make_a_realtime_world_faster)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start_realtime(fixture);
    for (int frame = 1; frame < 500; frame++)
        fixture_act(fixture, client, 1, frame, STAND);
    fixture_advance(fixture, NS_PER_S);
    assert_int_equal(client->step.sim_frame, 29);
    fixture_destroy(fixture);
}

TEST(a_lockstep_world_waits_as_long_as_its_client_lives)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = fixture_connect(fixture);
    fixture_join(fixture, client, 1, PACE_LOCKSTEP, false);
    fixture_act(fixture, client, 1, 0, STAND);
    fixture_advance(fixture, 3600 * NS_PER_S);
    assert_int_equal(client->step.sim_frame, 0);
    fixture_act(fixture, client, 1, 1, STAND);
    assert_int_equal(client->step.sim_frame, 1);
    assert_false(client->step.filled);
    fixture_destroy(fixture);
}

TEST(over_a_lossy_network_exactly_the_lost_frames_are_filled_and_they_replay)
{
    enum {
        FRAMES = 600
    };
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start_realtime(fixture);
    Random network = random_seeded(1, 0);
    int lost = 0;
    for (int frame = 1; frame < FRAMES; frame++) {
        fixture_advance(fixture, FRAME_NS);
        Action action = {
            .move_right = (float)random_between(&network, -1, 1), .look_yaw = 1, .fire = true};
        bool arrives = random_chance(&network, 0.8);
        lost += !arrives;
        if (arrives)
            fixture_act(fixture, client, 1, frame, action);
        // A stale or repeated packet changes nothing.
        if (random_chance(&network, 0.3))
            fixture_act(fixture, client, 1, frame - !arrives, (Action){.jump = true});
    }
    fixture_advance(fixture, FRAME_NS);
    fixture_send(client, &MESSAGE_ABORT, &(Abort){1});
    fixture_settle(fixture);

    assert_in_range(lost, 80, 160);
    assert_int_equal(client->closed.frame_count, FRAMES);
    assert_int_equal(client->closed.filled_frames, lost);
    assert_int_equal(fixture_query(fixture,
                                   "SELECT count(*) FROM frames WHERE input_source = 'filled' "
                                   "AND look_yaw = 0 AND NOT fire_pressed"),
                     lost);
    assert_int_equal(fixture_query(fixture, "SELECT sum(jump_pressed) FROM frames"), 0);
    assert_int_equal(fixture_replay(fixture, "true"), 1);
    fixture_destroy(fixture);
}

TEST(seats_share_packets_that_each_fit_a_datagram)
{
    enum {
        SEATS = 100
    };
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = fixture_connect(fixture);
    for (int seat = 0; seat < SEATS; seat++) {
        fixture_join(fixture, client, seat, PACE_REALTIME, false);
        fixture_act(fixture, client, seat, 0, STAND);
    }
    client->steps = 0;
    fixture_advance(fixture, FRAME_NS);
    assert_int_equal(client->steps, SEATS);
    assert_in_range(client->unreliable_packets, 1, SEATS / 10);
    assert_in_range(client->largest_unreliable_bytes, 1000, 1200);
    fixture_destroy(fixture);
}

TEST(a_moved_actor_is_recorded_once_and_sent_until_the_client_has_seen_it)
{
    static const char LIFT[] = "local hurdle, ticks = nil, 0\n"
                               "function Build(World)\n"
                               "  World:AddStart(FVector.new(0, 0, 96))\n"
                               "  World:SetGoal(FVector.new(900, 0, 0), FVector.new(10, 10, 10))\n"
                               "  hurdle = World:SpawnBox{Name = 'hurdle', Location = "
                               "FVector.new(1800, 0, 30), Size = FVector.new(9, 9, 9)}\n"
                               "end\n"
                               "function Tick()\n"
                               "  ticks = ticks + 1\n"
                               "  for z = 499, ticks == 3 and 500 or 0 do "
                               "hurdle:SetLocation(FVector.new(1800, 0, z)) end\n"
                               "end\n";
    ServerFixture *fixture = fixture_create(LIFT);
    FixtureClient *client = fixture_connect(fixture);
    fixture_join(fixture, client, 1, PACE_LOCKSTEP, false);
    const int32_t seen[] = {-1, 0, 1, 1, 1, 2};
    const size_t actors_sent[] = {0, 0, 1, 1, 1, 0};
    for (int frame = 0; frame < 6; frame++) {
        fixture_send_actions(client, &(ActionRun){1, seen[frame], frame, 1});
        fixture_settle(fixture);
        assert_int_equal(client->snapshot.actors.count, actors_sent[frame]);
    }
    fixture_send(client, &MESSAGE_ABORT, &(Abort){1});
    fixture_settle(fixture);
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM actor_frames"), 1);
    assert_int_equal(fixture_query(fixture,
                                   "SELECT z_cm FROM actor_frames JOIN episodes USING (match_id) "
                                   "WHERE actor = 'hurdle' AND world_frame = 2"),
                     500);
    assert_int_equal(fixture_replay(fixture, "true"), 1);
    fixture_destroy(fixture);
}

TEST(a_client_that_never_says_hello_is_kicked)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *silent = fixture_dial(fixture), *polite = fixture_connect(fixture);
    fixture_advance(fixture, HELLO_TIMEOUT_S * NS_PER_S);
    assert_non_null(silent->connection);
    fixture_advance(fixture, NS_PER_S);
    assert_null(silent->connection);
    assert_non_null(polite->connection);
    fixture_destroy(fixture);
}

TEST(a_server_with_too_many_connections_says_so)
{
    ServerFixture *fixture = fixture_create(NULL);
    for (int i = 0; i < CONNECTIONS_MAX; i++)
        assert_non_null(fixture_connect(fixture)->connection);
    FixtureClient *one_too_many = fixture_dial(fixture);
    assert_null(one_too_many->connection);
    assert_string_equal(one_too_many->goodbye.code, "full");
    fixture_destroy(fixture);
}

TEST(a_client_that_connects_to_a_stopped_server_is_told_and_does_not_keep_it_running)
{
    ServerFixture *fixture = fixture_create(NULL);
    server_stop(fixture->server, STATUS_COMPLETE);
    assert_string_equal(fixture_dial(fixture)->goodbye.code, "stopping");
    assert_true(server_has_stopped(fixture->server));
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_realtime_world_waits_for_its_first_action_and_then_keeps_30_hz),
        cmocka_unit_test(
            a_crowd_writes_each_page_to_the_wal_less_than_twice_and_flushes_twice_a_second),
        cmocka_unit_test(a_short_stall_is_made_up_for_without_a_burst),
        cmocka_unit_test(a_long_stall_is_skipped_and_counted),
        cmocka_unit_test(sending_more_actions_does_not_make_a_realtime_world_faster),
        cmocka_unit_test(a_lockstep_world_waits_as_long_as_its_client_lives),
        cmocka_unit_test(over_a_lossy_network_exactly_the_lost_frames_are_filled_and_they_replay),
        cmocka_unit_test(seats_share_packets_that_each_fit_a_datagram),
        cmocka_unit_test(a_moved_actor_is_recorded_once_and_sent_until_the_client_has_seen_it),
        cmocka_unit_test(a_client_that_never_says_hello_is_kicked),
        cmocka_unit_test(a_server_with_too_many_connections_says_so),
        cmocka_unit_test(
            a_client_that_connects_to_a_stopped_server_is_told_and_does_not_keep_it_running),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
