// The status of an episode that ends without its client.
#include "common/base/clock.h"
#include "common/base/text.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

#define FRAMES 150
#define FRAME_NS (NS_PER_S / FRAMES_PER_SECOND + 1)
#define LONG_ENOUGH_NS ((END_ANSWER_MAX_S + 10) * NS_PER_S)

static const char FIVE_SECONDS[] =
    "function Build(World)\n"
    "  World:AddStart(FVector.new(0, 0, 96))\n"
    "  World:AddStart(FVector.new(300, 0, 96))\n"
    "  World:SpawnBox{ Location = FVector.new(0, 0, -10), Size = FVector.new(900, 900, 20) }\n"
    "end\n"
    "function CheckEnd() return World:GetFrame() >= 149 and 'timeout' end";

static FixtureClient *join(ServerFixture *fixture, Pace pace, Mode mode, int match_size)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_send(client, &MESSAGE_JOIN,
                 &(Join){1, {.mode = mode, .pace = pace}, .match_size = match_size});
    fixture_settle(fixture);
    return client;
}

// Gives the actions of the frames before `until`, each in time.
static void play(ServerFixture *fixture, FixtureClient *client, int32_t until)
{
    for (int32_t frame; (frame = client->step.sim_frame + 1) < until;) {
        fixture_act(fixture, client, 1, frame, (Action){0});
        if (client->step.sim_frame < frame)
            fixture_advance(fixture, FRAME_NS);
    }
}

static void assert_status(ServerFixture *fixture, const FixtureClient *client, const char *status)
{
    fixture_advance(fixture, LONG_ENOUGH_NS);
    char sql[256];
    TEXT_FORMAT(sql, "SELECT status = '%s' FROM episodes WHERE episode_id = '%s'", status,
                client->joined.episode_id);
    require(fixture_query(fixture, sql), "the episode is not %s", status);
}

TEST(a_client_that_is_gone_at_the_end_leaves_an_incomplete_episode_however_late_it_went)
{
    for (int is_noticed = 0; is_noticed <= 1; is_noticed++) {
        for (int32_t played = 5; played < FRAMES; played += 48) {
            ServerFixture *fixture = fixture_create(FIVE_SECONDS);
            FixtureClient *client = join(fixture, PACE_REALTIME, MODE_BOT, 1);
            play(fixture, client, played);
            client->silent_since_ns = fixture->now_ns - NS_PER_MS * 2;
            if (is_noticed)
                server_disconnect(client->connection);
            assert_status(fixture, client, "incomplete");
            assert_int_equal(fixture_query(fixture, "SELECT frame_count FROM episodes"), FRAMES);
            assert_int_equal(fixture_replay(fixture, "1"), 1);
            fixture_destroy(fixture);
        }
    }
}

TEST(a_client_that_gave_every_action_need_not_stay_for_the_end)
{
    ServerFixture *fixture = fixture_create(FIVE_SECONDS);
    FixtureClient *client = join(fixture, PACE_REALTIME, MODE_BOT, 1);
    play(fixture, client, FRAMES - 3);
    fixture_send_actions(client, &(ActionRun){1, -1, FRAMES - 3, 3});
    server_disconnect(client->connection);
    assert_status(fixture, client, "complete");
    fixture_destroy(fixture);
}

static void assert_saved_after_4_s_away(int32_t played)
{
    ServerFixture *fixture = fixture_create(FIVE_SECONDS);
    FixtureClient *first = join(fixture, PACE_REALTIME, MODE_HUMAN, 1);
    play(fixture, first, played);
    server_disconnect(first->connection);
    fixture_advance(fixture, 4 * NS_PER_S);
    FixtureClient *second = fixture_connect(fixture);
    Resume resume = {1};
    TEXT_COPY(resume.token, first->joined.token);
    fixture_send(second, &MESSAGE_RESUME, &resume);
    assert_status(fixture, first, "complete");
    assert_string_equal(second->closed.code, "saved");
    fixture_destroy(fixture);
}

TEST(a_client_that_resumes_before_the_end_keeps_its_episode)
{
    assert_saved_after_4_s_away(5);
}

TEST(a_client_that_resumes_just_after_the_end_keeps_its_episode)
{
    assert_saved_after_4_s_away(FRAMES - 10);
}

TEST(a_connected_program_may_stop_acting_but_a_silent_page_is_gone)
{
    static const struct {
        Mode mode;
        bool pauses;
        const char *status;
    } CASES[] = {{MODE_BOT, false, "complete"},
                 {MODE_HUMAN, true, "complete"},
                 {MODE_HUMAN, false, "incomplete"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ServerFixture *fixture = fixture_create(FIVE_SECONDS);
        FixtureClient *client = join(fixture, PACE_REALTIME, CASES[i].mode, 2);
        play(fixture, client, 5);
        if (CASES[i].pauses)
            fixture_send(client, &MESSAGE_PAUSE, &(PauseRequest){1, 5});
        assert_status(fixture, client, CASES[i].status);
        fixture_destroy(fixture);
    }
}

TEST(a_lockstep_match_that_goes_on_without_a_dead_seat_completes_only_the_others)
{
    ServerFixture *fixture = fixture_create(FIVE_SECONDS);
    FixtureClient *dead = join(fixture, PACE_LOCKSTEP, MODE_BOT, 2);
    FixtureClient *alive = join(fixture, PACE_LOCKSTEP, MODE_BOT, 2);
    fixture_act(fixture, dead, 1, 0, (Action){0});
    dead->silent_since_ns = fixture->now_ns + 1;
    play(fixture, alive, FRAMES);
    assert_status(fixture, dead, "incomplete");
    assert_string_equal(dead->closed.message, "the client was away when the episode ended");
    assert_status(fixture, alive, "complete");
    fixture_destroy(fixture);
}

TEST(stopping_the_server_does_not_complete_a_dead_clients_episode)
{
    ServerFixture *fixture = fixture_create(FIVE_SECONDS);
    FixtureClient *dead = join(fixture, PACE_REALTIME, MODE_BOT, 1);
    FixtureClient *alive = join(fixture, PACE_REALTIME, MODE_BOT, 1);
    play(fixture, dead, 5);
    dead->silent_since_ns = fixture->now_ns;
    play(fixture, alive, 10);
    fixture_advance(fixture, 3 * FRAME_NS);
    server_stop(fixture->server, STATUS_COMPLETE);
    assert_status(fixture, dead, "incomplete");
    assert_status(fixture, alive, "complete");
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            a_client_that_is_gone_at_the_end_leaves_an_incomplete_episode_however_late_it_went),
        cmocka_unit_test(a_client_that_gave_every_action_need_not_stay_for_the_end),
        cmocka_unit_test(a_client_that_resumes_before_the_end_keeps_its_episode),
        cmocka_unit_test(a_client_that_resumes_just_after_the_end_keeps_its_episode),
        cmocka_unit_test(a_connected_program_may_stop_acting_but_a_silent_page_is_gone),
        cmocka_unit_test(
            a_lockstep_match_that_goes_on_without_a_dead_seat_completes_only_the_others),
        cmocka_unit_test(stopping_the_server_does_not_complete_a_dead_clients_episode),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
