#include <unistd.h>

#include "common/base/clock.h"
#include "common/store/layout.h"
#include "server/daemon/core/recording.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/rig.h"

static const Action STAND = {0};

static RigClient *start(Rig *rig, Pace pace, bool capture)
{
    RigClient *client = rig_connect(rig);
    rig_join(rig, client, 1, pace, capture);
    rig_act(rig, client, 1, 0, STAND);
    return client;
}

// Acts in lockstep up to the frame, or until the world stops answering.
static void play_until(Rig *rig, RigClient *client, int32_t last_frame)
{
    for (int32_t frame = client->step.sim_frame + 1;
         frame <= last_frame && client->step.sim_frame == frame - 1; frame++)
        rig_act(rig, client, 1, frame, STAND);
}

static void abort_seat(Rig *rig, RigClient *client)
{
    rig_send(client, &MESSAGE_ABORT, &(Abort){1});
    rig_settle(rig);
}

TEST(an_episode_is_saved_only_after_its_images_and_then_its_rows)
{
    Rig *rig = rig_create(NULL);
    rig->workers_stalled = true;
    RigClient *client = start(rig, PACE_LOCKSTEP, true);
    play_until(rig, client, 6);
    abort_seat(rig, client);
    rig_advance(rig, 5 * NS_PER_S);
    assert_string_equal(client->ended.end_reason, "manual_abort");
    assert_string_equal(client->closed.code, "");
    assert_int_equal(rig_query(rig, "SELECT frame_count FROM episodes WHERE status = 'recording'"),
                     7);

    rig->workers_stalled = false;
    rig->disk_stalled = true;
    rig_advance(rig, 5 * NS_PER_S);
    assert_string_equal(client->closed.code, "");

    rig->disk_stalled = false;
    rig_settle(rig);
    assert_string_equal(client->closed.code, "saved");
    assert_int_equal(
        rig_query(rig, "SELECT capture_frames FROM episodes WHERE status = 'complete'"), 3);
    assert_int_equal(rig_query(rig, "SELECT image_bytes FROM episodes"), 300);
    rig_destroy(rig);
}

TEST(a_full_capture_queue_makes_a_lockstep_world_wait)
{
    Rig *rig = rig_create(NULL);
    rig->workers_stalled = true;
    RigClient *client = start(rig, PACE_LOCKSTEP, true);
    play_until(rig, client, 100);
    assert_int_equal(client->step.sim_frame, 3 * CAPTURE_QUEUE_MAX - 1);

    rig->workers_stalled = false;
    rig_settle(rig);
    play_until(rig, client, 100);
    abort_seat(rig, client);
    assert_int_equal(client->closed.capture_frames, 34);
    assert_int_equal(client->closed.capture_dropped, 0);
    rig_destroy(rig);
}

TEST(a_full_capture_queue_drops_realtime_images_and_records_each)
{
    Rig *rig = rig_create(NULL);
    rig->workers_stalled = true;
    RigClient *client = start(rig, PACE_REALTIME, true);
    rig_advance(rig, 2 * NS_PER_S);
    assert_int_equal(client->step.sim_frame, 59);

    rig->workers_stalled = false;
    rig_advance(rig, NS_PER_S);
    abort_seat(rig, client);
    assert_string_equal(client->closed.code, "saved");
    assert_int_equal(client->closed.capture_frames, 18);
    assert_int_equal(client->closed.capture_dropped, 12);
    assert_int_equal(rig_query(rig,
                               "SELECT count(*) FROM captures WHERE dropped AND rgb_path IS NULL "
                               "AND sim_frame BETWEEN 24 AND 57"),
                     12);
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM captures"), 30);
    rig_destroy(rig);
}

TEST(realtime_rows_reach_the_store_within_a_second)
{
    Rig *rig = rig_create(NULL);
    RigClient *client = start(rig, PACE_REALTIME, false);
    for (int i = 0; i < 100; i++) {
        rig_advance(rig, 70 * NS_PER_MS);
        int64_t unstored =
            client->step.sim_frame + 1 - rig_query(rig, "SELECT count(*) FROM frames");
        assert_in_range(unstored, 0, 16);
    }
    rig_destroy(rig);
}

TEST(a_stalled_disk_makes_a_lockstep_world_wait_and_loses_nothing)
{
    Rig *rig = rig_create(NULL);
    rig->disk_stalled = true;
    RigClient *client = start(rig, PACE_LOCKSTEP, false);
    play_until(rig, client, 1799);
    assert_in_range(client->step.sim_frame, PENDING_FRAMES_MAX, 1700);

    rig->disk_stalled = false;
    rig_settle(rig);
    play_until(rig, client, 1799);
    assert_string_equal(client->closed.end_reason, "timeout");
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM frames"), 1800);
    rig_destroy(rig);
}

TEST(a_stalled_disk_bounds_the_episodes_that_wait_to_be_saved)
{
    Rig *rig = rig_create(NULL);
    rig->disk_stalled = true;
    RigClient *client = rig_connect(rig);
    SeatNumber seat = 0;
    do {
        rig_join(rig, client, ++seat, PACE_LOCKSTEP, false);
        rig_send_actions(client, &(ActionRun){seat, -1, 0, ACTION_WINDOW});
        rig_send(client, &MESSAGE_ABORT, &(Abort){seat});
        rig_settle(rig);
    } while (client->ended.seat == seat && seat < 2000);
    assert_in_range(seat, 500, 1000);

    rig->disk_stalled = false;
    rig_settle(rig);
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM episodes WHERE status = 'complete'"),
                     seat);
    // The rig's wall clock stands still, and the ids are unique all the same.
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM episodes WHERE episode_id GLOB "
                                    "'episode_20260731T130243[0-9][0-9][0-9]Z_bot_s0_[0-9][0-9]'"),
                     seat);
    rig_destroy(rig);
}

TEST(a_stalled_disk_never_stalls_a_realtime_tick)
{
    Rig *rig = rig_create(NULL);
    rig->disk_stalled = true;
    RigClient *client = start(rig, PACE_REALTIME, false);
    rig_advance(rig, 30 * NS_PER_S);
    assert_int_equal(client->step.sim_frame, 899);
    rig_advance(rig, 10 * NS_PER_S);
    assert_string_equal(client->ended.end_reason, "io_error");

    rig->disk_stalled = false;
    rig_settle(rig);
    assert_string_equal(client->closed.code, "incomplete");
    assert_contains(client->closed.message, "not keeping up");
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM frames"), client->step.sim_frame + 1);
    rig_destroy(rig);
}

TEST(a_failed_write_ends_the_episode_and_leaves_no_gap)
{
    Rig *rig = rig_create(NULL);
    RigClient *client = start(rig, PACE_REALTIME, true);
    rig_advance(rig, NS_PER_S);
    int64_t stored = rig_query(rig, "SELECT count(*) FROM frames");
    assert_in_range(stored, 15, 30);

    rig->disk_full = true;
    rig_advance(rig, 2 * NS_PER_S);
    assert_string_equal(client->closed.code, "incomplete");
    assert_string_equal(client->closed.end_reason, "io_error");
    assert_contains(client->closed.message, "disk is full");

    rig->disk_full = false;
    rig_advance(rig, NS_PER_S);
    assert_int_equal(rig_query(rig, "SELECT frame_count FROM episodes WHERE status = 'incomplete' "
                                    "AND end_reason = 'io_error'"),
                     stored);
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM frames"), stored);
    assert_int_equal(rig_query(rig, "SELECT count(*) FROM captures"), (stored + 2) / 3);
    rig_destroy(rig);
}

TEST(a_failed_last_write_is_not_reported_as_saved)
{
    Rig *rig = rig_create(NULL);
    RigClient *client = start(rig, PACE_LOCKSTEP, false);
    rig->disk_full = true;
    abort_seat(rig, client);
    assert_string_equal(client->closed.code, "incomplete");
    assert_string_equal(client->closed.end_reason, "io_error");
    rig_destroy(rig);
}

static int refuse_commit_while_there(void *path)
{
    return access(path, F_OK) == 0;
}

TEST(a_failed_episodes_stray_images_go_before_it_is_marked)
{
    Rig *rig = rig_create(NULL);
    RigClient *client = start(rig, PACE_LOCKSTEP, true);
    rig_advance(rig, NS_PER_S);
    const char *id = client->joined.episode_id;
    Path stray = layout_image(rig->store, id, SENSOR_RGB, 3);
    assert_true(folder_create(layout_sensor_folder(rig->store, id, SENSOR_RGB).text) &&
                file_write(stray.text, (Span){0}));
    rig->disk_full = true;
    abort_seat(rig, client);

    sqlite3_commit_hook(rig->runner.database, refuse_commit_while_there, stray.text);
    rig->disk_full = false;
    recorder_retry_abandons(&rig->server->recorder);
    rig_settle(rig);
    assert_int_equal(rig_query(rig, "SELECT status = 'incomplete' FROM episodes"), 1);
    rig_destroy(rig);
}

TEST(a_seat_waits_out_the_whole_grace_period)
{
    Rig *rig = rig_create(NULL);
    RigClient *client = start(rig, PACE_LOCKSTEP, false);
    connection_lost(client->connection);
    rig_advance(rig, GRACE_DEFAULT_S * NS_PER_S - 1);
    assert_int_equal(rig_query(rig, "SELECT status = 'recording' FROM episodes"), 1);
    rig_advance(rig, NS_PER_S);
    assert_int_equal(
        rig_query(rig, "SELECT status = 'incomplete' AND end_reason IS NULL FROM episodes"), 1);
    rig_destroy(rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_episode_is_saved_only_after_its_images_and_then_its_rows),
        cmocka_unit_test(a_full_capture_queue_makes_a_lockstep_world_wait),
        cmocka_unit_test(a_full_capture_queue_drops_realtime_images_and_records_each),
        cmocka_unit_test(realtime_rows_reach_the_store_within_a_second),
        cmocka_unit_test(a_stalled_disk_makes_a_lockstep_world_wait_and_loses_nothing),
        cmocka_unit_test(a_stalled_disk_bounds_the_episodes_that_wait_to_be_saved),
        cmocka_unit_test(a_stalled_disk_never_stalls_a_realtime_tick),
        cmocka_unit_test(a_failed_write_ends_the_episode_and_leaves_no_gap),
        cmocka_unit_test(a_failed_last_write_is_not_reported_as_saved),
        cmocka_unit_test(a_failed_episodes_stray_images_go_before_it_is_marked),
        cmocka_unit_test(a_seat_waits_out_the_whole_grace_period),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
