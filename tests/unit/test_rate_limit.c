#include "common/base/clock.h"
#include "server/session/join_queue.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

#define YARD                                                                            \
    "function Build(World) World:AddStart(FVector(0, 0, 96)) World:SetTimeLimit(3600) " \
    "World:SpawnBox{ Location = FVector(0, 0, -50) } end"

static void send_nothing_useful(FixtureClient *client)
{
    fixture_send_actions(client, &(ActionRun){.seat = -1});
}

static void send_unknown_token(FixtureClient *client)
{
    fixture_send(client, &MESSAGE_RESUME, &(Resume){1, "0"});
}

// How many it took before the one that had it kicked.
static int count_until_kicked(FixtureClient *client, void (*send)(FixtureClient *))
{
    int count = -1;
    for (; client->connection && count < 1000000; count++)
        send(client);
    assert_string_equal(client->goodbye.code, "too_fast");
    return count;
}

TEST(a_burst_is_allowed_to_its_last_message_and_no_further)
{
    ServerFixture *fixture = fixture_create(YARD);
    int messages = MESSAGES_BURST + MESSAGES_EARNED * SEATS_DEFAULT - 1; // the hello was one
    assert_int_equal(count_until_kicked(fixture_connect(fixture), send_nothing_useful), messages);
    assert_int_equal(count_until_kicked(fixture_connect(fixture), send_unknown_token),
                     RESUMES_BURST + 2 * SEATS_DEFAULT);
    fixture_destroy(fixture);
}

TEST(a_rate_limit_comes_back_at_its_rate)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *client = fixture_connect(fixture);
    for (int i = 0; i < RESUMES_BURST + 2 * SEATS_DEFAULT; i++)
        send_unknown_token(client);
    fixture_advance(fixture, 2 * NS_PER_S);
    assert_int_equal(count_until_kicked(client, send_unknown_token), 2 * RESUMES_PER_S);
    assert_contains(client->goodbye.message, "8448 resumes at once, and then 100 a second");
    fixture_destroy(fixture);
}

TEST(a_client_that_plays_never_runs_out_although_no_time_passes)
{
    ServerFixture *fixture = fixture_create(YARD);
    fixture->server->config.max_seats = 1;
    fixture->server->config.unrecorded = true;
    FixtureClient *client = fixture_connect(fixture);
    fixture_join(fixture, client, 1, PACE_LOCKSTEP, false);
    for (int32_t frame = 0; frame < MESSAGES_BURST; frame++) {
        send_nothing_useful(client);
        fixture_act(fixture, client, 1, frame, (Action){0});
    }
    assert_int_equal(client->step.sim_frame, MESSAGES_BURST - 1);
    fixture_destroy(fixture);
}

// As if the joins so far had taken long, which the fixture's clock never shows.
static void join_in_a_burst(ServerFixture *fixture, FixtureClient *client, SeatNumber seat)
{
    fixture->server->join_queue.joining_ns = NS_PER_S;
    fixture_send(client, &MESSAGE_JOIN, &(Join){seat});
}

TEST(a_burst_of_joins_waits_only_if_there_is_another_client)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *client = fixture_connect(fixture);
    join_in_a_burst(fixture, client, 1);
    assert_int_equal(client->joined.seat, 1);
    fixture_connect(fixture);
    join_in_a_burst(fixture, client, 2);
    join_in_a_burst(fixture, client, 3);
    assert_true(client->joined.seat == 1 && join_queue_has(client->connection, 3));
    fixture_settle(fixture);
    assert_true(client->joined.seat == 3 && fixture->server->join_queue.count == 0);
    fixture_destroy(fixture);
}

TEST(acting_before_joined_cannot_keep_a_realtime_world_waiting)
{
    ServerFixture *fixture = fixture_create(YARD);
    FixtureClient *player = fixture_connect(fixture), *pusher = fixture_connect(fixture);
    fixture_join(fixture, player, 1, PACE_REALTIME, false);
    fixture_act(fixture, player, 1, 0, (Action){0});
    SeatNumber seat = 0;
    while (pusher->connection && seat < SEATS_DEFAULT) {
        join_in_a_burst(fixture, pusher, ++seat);
        fixture_send_actions(pusher, &(ActionRun){seat, -1, 0, 1});
    }
    assert_int_equal(seat, EXPEDITES_BURST + 1);
    assert_contains(pusher->goodbye.message, "Wait for `joined`");
    assert_true(player->connection && fixture->server->join_queue.count == 0);
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_burst_is_allowed_to_its_last_message_and_no_further),
        cmocka_unit_test(a_rate_limit_comes_back_at_its_rate),
        cmocka_unit_test(a_client_that_plays_never_runs_out_although_no_time_passes),
        cmocka_unit_test(a_burst_of_joins_waits_only_if_there_is_another_client),
        cmocka_unit_test(acting_before_joined_cannot_keep_a_realtime_world_waiting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
