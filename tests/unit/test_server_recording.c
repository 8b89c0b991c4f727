#include <unistd.h>

#include "common/base/clock.h"
#include "common/store/layout.h"
#include "server/core/recording.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

static const Action STAND = {0};

static FixtureClient *start(ServerFixture *fixture, Pace pace, bool capture)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_join(fixture, client, 1, pace, capture);
    fixture_act(fixture, client, 1, 0, STAND);
    return client;
}

// Acts in lockstep up to the frame, or until the world stops answering.
static void play_until(ServerFixture *fixture, FixtureClient *client, int32_t last_frame)
{
    for (int32_t frame = client->step.sim_frame + 1;
         frame <= last_frame && client->step.sim_frame == frame - 1; frame++)
        fixture_act(fixture, client, 1, frame, STAND);
}

static void abort_seat(ServerFixture *fixture, FixtureClient *client)
{
    fixture_send(client, &MESSAGE_ABORT, &(Abort){1});
    fixture_settle(fixture);
}

TEST(an_episode_is_saved_only_after_its_images_and_then_its_rows)
{
    ServerFixture *fixture = fixture_create(NULL);
    fixture->workers_stalled = true;
    FixtureClient *client = start(fixture, PACE_LOCKSTEP, true);
    play_until(fixture, client, 6);
    abort_seat(fixture, client);
    fixture_advance(fixture, 5 * NS_PER_S);
    assert_string_equal(client->ended.end_reason, "manual_abort");
    assert_string_equal(client->closed.code, "");
    assert_int_equal(
        fixture_query(fixture, "SELECT frame_count FROM episodes WHERE status = 'recording'"), 7);

    fixture->workers_stalled = false;
    fixture->disk_stalled = true;
    fixture_advance(fixture, 5 * NS_PER_S);
    assert_string_equal(client->closed.code, "");

    fixture->disk_stalled = false;
    fixture_settle(fixture);
    assert_string_equal(client->closed.code, "saved");
    assert_int_equal(
        fixture_query(fixture, "SELECT capture_frames FROM episodes WHERE status = 'complete'"), 3);
    assert_int_equal(fixture_query(fixture, "SELECT image_bytes FROM episodes"), 300);
    fixture_destroy(fixture);
}

TEST(a_full_capture_queue_makes_a_lockstep_world_wait)
{
    ServerFixture *fixture = fixture_create(NULL);
    fixture->workers_stalled = true;
    FixtureClient *client = start(fixture, PACE_LOCKSTEP, true);
    play_until(fixture, client, 100);
    assert_int_equal(client->step.sim_frame, 3 * CAPTURE_QUEUE_MAX - 1);

    fixture->workers_stalled = false;
    fixture_settle(fixture);
    play_until(fixture, client, 100);
    abort_seat(fixture, client);
    assert_int_equal(client->closed.capture_frames, 34);
    assert_int_equal(client->closed.capture_dropped, 0);
    fixture_destroy(fixture);
}

TEST(a_full_capture_queue_drops_realtime_images_and_records_each)
{
    ServerFixture *fixture = fixture_create(NULL);
    fixture->workers_stalled = true;
    FixtureClient *client = start(fixture, PACE_REALTIME, true);
    fixture_advance(fixture, 2 * NS_PER_S);
    assert_int_equal(client->step.sim_frame, 59);

    fixture->workers_stalled = false;
    fixture_advance(fixture, NS_PER_S);
    abort_seat(fixture, client);
    assert_string_equal(client->closed.code, "saved");
    assert_int_equal(client->closed.capture_frames, 18);
    assert_int_equal(client->closed.capture_dropped, 12);
    assert_int_equal(
        fixture_query(fixture, "SELECT count(*) FROM captures WHERE dropped AND rgb_path IS NULL "
                               "AND sim_frame BETWEEN 24 AND 57"),
        12);
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM captures"), 30);
    fixture_destroy(fixture);
}

TEST(realtime_rows_reach_the_store_within_a_second)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start(fixture, PACE_REALTIME, false);
    for (int i = 0; i < 100; i++) {
        fixture_advance(fixture, 70 * NS_PER_MS);
        int64_t unstored =
            client->step.sim_frame + 1 - fixture_query(fixture, "SELECT count(*) FROM frames");
        assert_in_range(unstored, 0, 16);
    }
    fixture_destroy(fixture);
}

TEST(a_stalled_disk_makes_a_lockstep_world_wait_and_loses_nothing)
{
    ServerFixture *fixture = fixture_create(NULL);
    fixture->disk_stalled = true;
    FixtureClient *client = start(fixture, PACE_LOCKSTEP, false);
    play_until(fixture, client, 1799);
    assert_in_range(client->step.sim_frame, PENDING_FRAMES_MAX, 1700);

    fixture->disk_stalled = false;
    fixture_settle(fixture);
    play_until(fixture, client, 1799);
    assert_string_equal(client->closed.end_reason, "timeout");
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM frames"), 1800);
    fixture_destroy(fixture);
}

TEST(a_stalled_disk_bounds_the_episodes_that_wait_to_be_saved)
{
    ServerFixture *fixture = fixture_create(NULL);
    fixture->disk_stalled = true;
    FixtureClient *client = fixture_connect(fixture);
    SeatNumber seat = 0;
    do {
        fixture_join(fixture, client, ++seat, PACE_LOCKSTEP, false);
        fixture_send_actions(client, &(ActionRun){seat, -1, 0, ACTION_WINDOW});
        fixture_send(client, &MESSAGE_ABORT, &(Abort){seat});
        fixture_settle(fixture);
    } while (client->ended.seat == seat && seat < 2000);
    assert_in_range(seat, 500, 1000);

    fixture->disk_stalled = false;
    fixture_settle(fixture);
    assert_int_equal(
        fixture_query(fixture, "SELECT count(*) FROM episodes WHERE status = 'complete'"), seat);
    // The fixture's wall clock stands still, and the ids are unique all the same.
    assert_int_equal(fixture_query(fixture,
                                   "SELECT count(*) FROM episodes WHERE episode_id GLOB "
                                   "'episode_20260731T130243[0-9][0-9][0-9]Z_bot_s0_[0-9][0-9]'"),
                     seat);
    fixture_destroy(fixture);
}

TEST(a_stalled_disk_never_stalls_a_realtime_tick)
{
    ServerFixture *fixture = fixture_create(NULL);
    fixture->disk_stalled = true;
    FixtureClient *client = start(fixture, PACE_REALTIME, false);
    fixture_advance(fixture, 30 * NS_PER_S);
    assert_int_equal(client->step.sim_frame, 899);
    fixture_advance(fixture, 10 * NS_PER_S);
    assert_string_equal(client->ended.end_reason, "io_error");

    fixture->disk_stalled = false;
    fixture_settle(fixture);
    assert_string_equal(client->closed.code, "incomplete");
    assert_contains(client->closed.message, "not keeping up");
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM frames"),
                     client->step.sim_frame + 1);
    fixture_destroy(fixture);
}

TEST(a_failed_write_ends_the_episode_and_leaves_no_gap)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start(fixture, PACE_REALTIME, true);
    fixture_advance(fixture, NS_PER_S);
    int64_t stored = fixture_query(fixture, "SELECT count(*) FROM frames");
    assert_in_range(stored, 15, 30);

    fixture->disk_full = true;
    fixture_advance(fixture, 2 * NS_PER_S);
    assert_string_equal(client->closed.code, "incomplete");
    assert_string_equal(client->closed.end_reason, "io_error");
    assert_contains(client->closed.message, "disk is full");

    fixture->disk_full = false;
    fixture_advance(fixture, NS_PER_S);
    assert_int_equal(fixture_query(fixture,
                                   "SELECT frame_count FROM episodes WHERE status = 'incomplete' "
                                   "AND end_reason = 'io_error'"),
                     stored);
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM frames"), stored);
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM captures"), (stored + 2) / 3);
    fixture_destroy(fixture);
}

TEST(a_failed_last_write_is_not_reported_as_saved)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start(fixture, PACE_LOCKSTEP, false);
    fixture->disk_full = true;
    abort_seat(fixture, client);
    assert_string_equal(client->closed.code, "incomplete");
    assert_string_equal(client->closed.end_reason, "io_error");
    fixture_destroy(fixture);
}

static int refuse_commit_while_there(void *path)
{
    return access(path, F_OK) == 0;
}

TEST(a_failed_episodes_stray_images_go_before_it_is_marked)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start(fixture, PACE_LOCKSTEP, true);
    fixture_advance(fixture, NS_PER_S);
    const char *id = client->joined.episode_id;
    Path stray = layout_image(fixture->store, id, SENSOR_RGB, 3);
    assert_true(folder_create(layout_sensor_folder(fixture->store, id, SENSOR_RGB).text) &&
                file_write(stray.text, (Span){0}));
    fixture->disk_full = true;
    abort_seat(fixture, client);

    sqlite3_commit_hook(fixture->runner.database, refuse_commit_while_there, stray.text);
    fixture->disk_full = false;
    recording_context_retry_abandons(&fixture->server->recording_context);
    fixture_settle(fixture);
    assert_int_equal(fixture_query(fixture, "SELECT status = 'incomplete' FROM episodes"), 1);
    fixture_destroy(fixture);
}

TEST(a_seat_waits_out_the_whole_grace_period)
{
    ServerFixture *fixture = fixture_create(NULL);
    FixtureClient *client = start(fixture, PACE_LOCKSTEP, false);
    server_disconnect(client->connection);
    fixture_advance(fixture, GRACE_DEFAULT_S * NS_PER_S - 1);
    assert_int_equal(fixture_query(fixture, "SELECT status = 'recording' FROM episodes"), 1);
    fixture_advance(fixture, NS_PER_S);
    assert_int_equal(
        fixture_query(fixture, "SELECT status = 'incomplete' AND end_reason IS NULL FROM episodes"),
        1);
    fixture_destroy(fixture);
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
