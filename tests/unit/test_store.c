#include "common/base/text.h"
#include "common/store/episode_digest.h"
#include "common/store/episode_rows.h"
#include "common/store/reader.h"
#include "common/store/schema.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

static StoreJob episode_job(const char *episode_id, FrameRow *frame)
{
    static const uint8_t SCENE[] = {0x80};
    StoreJob job = {.scene = {SCENE, sizeof SCENE}, .rows.frames = {frame, 1}};
    job.episode = (EpisodeRow){.spec = {.sim_version = 1, .camera = {CAMERA_FOV_DEFAULT_DEG}},
                               .status = STATUS_COMPLETE,
                               .frame_count = 1};
    TEXT_COPY(job.episode.episode_id, episode_id);
    return job;
}

static void run_jobs(ServerFixture *fixture, StoreJob *jobs, size_t count)
{
    List list = {0};
    for (size_t i = 0; i < count; i++)
        list_append(&list, &jobs[i].link);
    job_runner_run(&fixture->runner, &list);
    while (list_pop(&list))
        continue;
}

TEST(a_frame_reads_back_bit_for_bit)
{
    FrameRow frame = {
        .action = {.axes = {0x1p-149F, -1.0F / 3, 72, 0x1.fffffep-1F},
                   .jump = true,
                   .declared = 0x8001},
        .unrounded_axes = {[AXIS_MOVE_FORWARD] = -1.0 / 3},
        .state =
            {{1.0 / 3, -1e-300, 98.15}, {1e15 + 0.125, 600, 0}, 359.99999999999994, 5e-324, true},
        .goal_relative_cm = {0.1, 0.2, 0.1 + 0.2},
        .filled = true,
        .state_hash = 0xfedcba9876543210,
    };
    ServerFixture *fixture = fixture_create(NULL);
    StoreJob job = episode_job("episode_a", &frame);
    run_jobs(fixture, &job, 1);

    Error error;
    Episode episode;
    RowBatch rows = {0};
    require(reader_open_episode_on(fixture->runner.database, "episode_a", &episode, &error) &&
                episode_read_chunk(&episode, 0, &rows, &error) && rows.frames.count == 1,
            "%s", error.message);
    for (const Field *field = FRAME_FIELDS; field->name; field++)
        assert_true(field_is_equal(field, rows.frames.items, &frame));
    assert_int_equal(fixture_query(fixture, "SELECT state_hash = 'fedcba9876543210' FROM frames"),
                     1);
    row_batch_free(&rows);
    episode_free(&episode);
    fixture_destroy(fixture);
}

TEST(a_spec_reads_back_and_an_impossible_one_is_refused)
{
    ServerFixture *fixture = fixture_create(NULL);
    StoreJob job = episode_job("episode_a", &(FrameRow){0});
    job.episode.spec.buttons = (ButtonSet){2, {{"use", "E", "open"}, {"drop"}}};
    job.episode.spec.camera.fov_deg = 72.3;
    run_jobs(fixture, &job, 1);
    assert_int_equal(
        fixture_query(fixture, "SELECT json_extract(spec, '$.buttons[1]') = 'drop' FROM episodes"),
        1);

    Error error;
    Episode stored = {0}, without_buttons;
    require(reader_episode(fixture->runner.database, "episode_a", &stored.row, &error), "%s",
            error.message);
    const EpisodeSpec *spec = &stored.row.spec;
    assert_true(spec->sim_version == 1 && spec->camera.fov_deg == 72.3 && spec->buttons.count == 2);
    assert_int_equal(button_set_find(&spec->buttons, "drop"), 1);
    without_buttons = stored;
    without_buttons.row.spec.buttons.count = 0;
    bool is_same;
    assert_true(episode_is_same(&stored, &without_buttons, &is_same, &error));
    assert_false(is_same);

    static const char *const IMPOSSIBLE[] = {
        "",
        "{\"buttons\":[]}",
        "{\"buttons\":[],\"fov_deg\":180}",
        "{\"buttons\":[1],\"fov_deg\":90}",
        "{\"buttons\":[\"use\",\"use\"],\"fov_deg\":90}",
        "{\"buttons\":[],\"fov_deg\":90,\"lens\":1}",
    };
    for (size_t i = 0; i < COUNT_OF(IMPOSSIBLE); i++) {
        char sql[128];
        TEXT_FORMAT(sql, "UPDATE episodes SET spec = '%s' RETURNING 1", IMPOSSIBLE[i]);
        fixture_query(fixture, sql);
        assert_false(reader_episode(fixture->runner.database, "episode_a", &stored.row, &error));
        assert_contains(error.message, "spec");
    }
    fixture_destroy(fixture);
}

TEST(one_failing_job_does_not_fail_those_in_its_transaction)
{
    ServerFixture *fixture = fixture_create(NULL);
    FrameRow frame = {0};
    StoreJob jobs[] = {episode_job("episode_a", &frame), episode_job("episode_a", &frame),
                       episode_job("episode_b", &frame)};
    run_jobs(fixture, jobs, COUNT_OF(jobs));
    assert_int_equal(jobs[0].error.kind, ERROR_NONE);
    assert_int_equal(jobs[1].error.kind, ERROR_FAILED);
    assert_int_equal(jobs[2].error.kind, ERROR_NONE);
    assert_int_equal(fixture_query(fixture, "SELECT count(DISTINCT episode_id) FROM frames"), 2);
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM frame_rows"), 2);
    fixture_destroy(fixture);
}

// Today's steps, and then these.
static bool migrate_further(ServerFixture *fixture, const char *next, const char *after_next,
                            Error *error)
{
    const char *steps[16] = {0};
    int count = STORE_SCHEMA.version, version;
    memcpy(steps, STORE_SCHEMA.migrations, (size_t)count * sizeof *steps);
    steps[count++] = next;
    steps[count++] = after_next;
    Schema later = {steps, count};
    return schema_read_version(&later, fixture->runner.database, "the store", &version, error) &&
           schema_migrate(&later, fixture->runner.database, version, error);
}

TEST(a_migration_runs_the_missing_steps_and_keeps_the_rows)
{
    ServerFixture *fixture = fixture_create(NULL);
    StoreJob job = episode_job("episode_a", &(FrameRow){0});
    run_jobs(fixture, &job, 1);
    Error error;
    assert_true(migrate_further(fixture, "ALTER TABLE episodes ADD stars DEFAULT 2",
                                "UPDATE episodes SET stars = stars + 1", &error));
    assert_int_equal(fixture_query(fixture, "PRAGMA user_version"), STORE_SCHEMA.version + 2);
    assert_int_equal(
        fixture_query(fixture, "SELECT stars FROM episodes JOIN frames USING (episode_id)"), 3);

    int version;
    assert_false(schema_read_version(&STORE_SCHEMA, fixture->runner.database, "the store", &version,
                                     &error));
    assert_contains(error.message, "Upgrade SimTrace");
    fixture_destroy(fixture);
}

TEST(a_migration_that_fails_changes_nothing)
{
    ServerFixture *fixture = fixture_create(NULL);
    Error error;
    assert_false(
        migrate_further(fixture, "DROP TABLE scenes", "UPDATE no_such_table SET x = 1", &error));
    assert_int_equal(fixture_query(fixture, "PRAGMA user_version"), STORE_SCHEMA.version);
    assert_int_equal(fixture_query(fixture, "SELECT count(*) FROM scenes"), 0);
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_frame_reads_back_bit_for_bit),
        cmocka_unit_test(a_spec_reads_back_and_an_impossible_one_is_refused),
        cmocka_unit_test(one_failing_job_does_not_fail_those_in_its_transaction),
        cmocka_unit_test(a_migration_runs_the_missing_steps_and_keeps_the_rows),
        cmocka_unit_test(a_migration_that_fails_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
