// The status of an episode that ends without its client.
#include "common/base/clock.h"
#include "common/base/text.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/rig.h"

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

static RigClient *join(Rig *rig, Pace pace, Mode mode, int match_size)
{
    RigClient *client = rig_connect(rig);
    rig_send(client, &MESSAGE_JOIN,
             &(Join){1, {.mode = mode, .pace = pace}, .match_size = match_size});
    rig_settle(rig);
    return client;
}

// Gives the actions of the frames before `until`, each in time.
static void play(Rig *rig, RigClient *client, int32_t until)
{
    for (int32_t frame; (frame = client->step.sim_frame + 1) < until;) {
        rig_act(rig, client, 1, frame, (Action){0});
        if (client->step.sim_frame < frame)
            rig_advance(rig, FRAME_NS);
    }
}

static void assert_status(Rig *rig, const RigClient *client, const char *status)
{
    rig_advance(rig, LONG_ENOUGH_NS);
    char sql[256];
    TEXT_FORMAT(sql, "SELECT status = '%s' FROM episodes WHERE episode_id = '%s'", status,
                client->joined.episode_id);
    require(rig_query(rig, sql), "the episode is not %s", status);
}

TEST(a_client_that_is_gone_at_the_end_leaves_an_incomplete_episode_however_late_it_went)
{
    for (int is_noticed = 0; is_noticed <= 1; is_noticed++) {
        for (int32_t played = 5; played < FRAMES; played += 48) {
            Rig *rig = rig_create(FIVE_SECONDS);
            RigClient *client = join(rig, PACE_REALTIME, MODE_BOT, 1);
            play(rig, client, played);
            client->silent_since_ns = rig->now_ns - NS_PER_MS * 2;
            if (is_noticed)
                connection_lost(client->connection);
            assert_status(rig, client, "incomplete");
            assert_int_equal(rig_query(rig, "SELECT frame_count FROM episodes"), FRAMES);
            assert_int_equal(rig_replay(rig, "1"), 1);
            rig_destroy(rig);
        }
    }
}

TEST(a_client_that_gave_every_action_need_not_stay_for_the_end)
{
    Rig *rig = rig_create(FIVE_SECONDS);
    RigClient *client = join(rig, PACE_REALTIME, MODE_BOT, 1);
    play(rig, client, FRAMES - 3);
    rig_send_actions(client, &(ActionRun){1, -1, FRAMES - 3, 3});
    connection_lost(client->connection);
    assert_status(rig, client, "complete");
    rig_destroy(rig);
}

static void assert_saved_after_4_s_away(int32_t played)
{
    Rig *rig = rig_create(FIVE_SECONDS);
    RigClient *first = join(rig, PACE_REALTIME, MODE_HUMAN, 1);
    play(rig, first, played);
    connection_lost(first->connection);
    rig_advance(rig, 4 * NS_PER_S);
    RigClient *second = rig_connect(rig);
    Resume resume = {1};
    TEXT_COPY(resume.token, first->joined.token);
    rig_send(second, &MESSAGE_RESUME, &resume);
    assert_status(rig, first, "complete");
    assert_string_equal(second->closed.code, "saved");
    rig_destroy(rig);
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
        Rig *rig = rig_create(FIVE_SECONDS);
        RigClient *client = join(rig, PACE_REALTIME, CASES[i].mode, 2);
        play(rig, client, 5);
        if (CASES[i].pauses)
            rig_send(client, &MESSAGE_PAUSE, &(PauseRequest){1, 5});
        assert_status(rig, client, CASES[i].status);
        rig_destroy(rig);
    }
}

TEST(a_lockstep_match_that_goes_on_without_a_dead_seat_completes_only_the_others)
{
    Rig *rig = rig_create(FIVE_SECONDS);
    RigClient *dead = join(rig, PACE_LOCKSTEP, MODE_BOT, 2);
    RigClient *alive = join(rig, PACE_LOCKSTEP, MODE_BOT, 2);
    rig_act(rig, dead, 1, 0, (Action){0});
    dead->silent_since_ns = rig->now_ns + 1;
    play(rig, alive, FRAMES);
    assert_status(rig, dead, "incomplete");
    assert_string_equal(dead->closed.message, "the client was away when the episode ended");
    assert_status(rig, alive, "complete");
    rig_destroy(rig);
}

TEST(stopping_the_server_does_not_complete_a_dead_clients_episode)
{
    Rig *rig = rig_create(FIVE_SECONDS);
    RigClient *dead = join(rig, PACE_REALTIME, MODE_BOT, 1);
    RigClient *alive = join(rig, PACE_REALTIME, MODE_BOT, 1);
    play(rig, dead, 5);
    dead->silent_since_ns = rig->now_ns;
    play(rig, alive, 10);
    rig_advance(rig, 3 * FRAME_NS);
    server_stop(rig->server, STATUS_COMPLETE);
    assert_status(rig, dead, "incomplete");
    assert_status(rig, alive, "complete");
    rig_destroy(rig);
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
