// Replays and branches of episodes that are longer than a record's window.
#include "common/base/clock.h"
#include "common/base/text.h"
#include "server/core/match.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

#define PAWNS 16
#define FRAMES 1100 // so that both the frames and the match's actions take two windows

static const char FIELD[] =
    "function Build(World)\n"
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(90000, 90000, 20)}\n"
    "  for row = 0, 15 do World:AddStart(FVector.new(0, 2000 * row, 96), 0) end\n"
    "  World:SetTimeLimit(40)\n"
    "end";

static FixtureClient *seat_with(ServerFixture *fixture, Join join)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_send(client, &MESSAGE_JOIN, &join);
    fixture_settle(fixture);
    return client;
}

// It fires on both sides of every chunk's end.
static void give(FixtureClient *client)
{
    int32_t frame = client->step.sim_frame + 1, seen = client->snapshot.world_frame;
    Action action = {.axes = {0, 1, (float)(frame % 7)}, .fire = (frame + 1) % 256 < 2};
    fixture_send_actions(client, &(ActionRun){1, seen, frame, 1, {{action, seen}}});
}

static ServerFixture *record_match(int pawns)
{
    ServerFixture *fixture = fixture_create(FIELD);
    for (int i = 0; i < pawns; i++)
        seat_with(fixture,
                  pawns > 1 ? (Join){1, {.match_name = "field"}, .match_size = pawns} : (Join){1});
    for (int frame = 0; frame < FRAMES; frame++) {
        array_for_each (client, &fixture->clients)
            give(*client);
        fixture_settle(fixture);
    }
    array_for_each (client, &fixture->clients)
        fixture_send(*client, &MESSAGE_ABORT, &(Abort){1});
    fixture_settle(fixture);
    assert_int_equal(fixture_query(fixture, "SELECT min(frame_count) FROM episodes"), FRAMES);
    return fixture;
}

static FixtureClient *branch_at(ServerFixture *fixture, int32_t frame, Pace pace)
{
    Join join = {1, {.pace = pace}, .from_frame = frame};
    TEXT_COPY(join.from_episode_id, fixture->clients.items[0]->closed.episode_id);
    return seat_with(fixture, join);
}

TEST(a_long_match_replays_and_branches_across_its_windows)
{
    ServerFixture *fixture = record_match(PAWNS);
    assert_int_equal(fixture_replay(fixture, "pawn < 2"), 2);

    FixtureClient *client = branch_at(fixture, 1020, PACE_REALTIME);
    assert_int_equal(client->step.sim_frame, 1019);
    give(client);
    fixture_advance(fixture, NS_PER_S);
    assert_true(client->step.sim_frame > 1040);
    assert_int_equal(client->snapshot.pawns.count, PAWNS);

    fixture_query(fixture, "UPDATE influences SET world_frame = 2000000000 "
                           "WHERE kind = 'enter' AND pawn = 1 RETURNING 1");
    assert_int_equal(fixture_replay(fixture, "pawn = 1"), 0);
    fixture_destroy(fixture);
}

TEST(damage_in_a_later_window_is_found)
{
    ServerFixture *fixture = record_match(1);
    assert_int_equal(branch_at(fixture, 1024, PACE_LOCKSTEP)->step.sim_frame, 1023);
    assert_int_equal(fixture_replay(fixture, "frame_count = 1100"), 1);

    fixture_query(fixture, "DELETE FROM event_data WHERE sim_frame = 1024 RETURNING 1");
    assert_contains(branch_at(fixture, 1030, PACE_LOCKSTEP)->closed.message,
                    "diverges at frame 1024, in event");

    fixture_query(fixture, "DELETE FROM frame_data WHERE sim_frame = 1090 RETURNING 1");
    assert_int_equal(fixture_replay(fixture, "frame_count = 1100"), 0);
    assert_contains(branch_at(fixture, 1095, PACE_LOCKSTEP)->closed.message,
                    "frame 1090 is missing");
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_match_replays_and_branches_across_its_windows),
        cmocka_unit_test(damage_in_a_later_window_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
