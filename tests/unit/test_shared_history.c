// A match's rows, its keyframes and the history that branches share, against a model in memory.
#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/base/text.h"
#include "common/store/episode_rows.h"
#include "common/store/leftovers.h"
#include "common/store/reader.h"
#include "server/core/match.h"
#include "tests/unit/support/check.h"
#include "tests/unit/support/server_fixture.h"

#define EPISODES 5
#define BUILT_ACTORS 2
#define FRAMES_MAX 330

typedef struct Model {
    EpisodeRow row;
    RowBatch rows; // its events' data is not owned
    bool is_stored;
} Model;

static int32_t pick(Random *random, int32_t count)
{
    return (int32_t)(random_next(random) % (uint64_t)count);
}

static void add_random_frame(Random *random, RowBatch *rows, int32_t frame)
{
    array_push(&rows->frames, (FrameRow){frame, .state_hash = random_next(random)});
    for (int32_t sequence = 0; random_chance(random, 0.1); sequence++)
        array_push(&rows->events, (EventRow){frame, sequence, "note", -1, .data = "{}"});
    if (random_chance(random, 0.8))
        array_push(&rows->actions, (ActionRow){frame, .seen_world_frame = pick(random, 99)});
    for (ActorId id = pick(random, 6); id < 8; id += 1 + pick(random, 5)) {
        double scale = random_chance(random, 0.2) ? pick(random, 3) : 1;
        ActorRow row = {frame, {id, {{random_between(random, -9, 9)}, {.w = 1}, {1, scale, 1}}}};
        ActorBody *body = &row.change.body;
        TEXT_FORMAT(body->name, "box%d", id);
        if (random_chance(random, 0.15)) {
            if (random_chance(random, 0.3))
                TEXT_COPY(body->name, "renamed");
            TEXT_COPY(body->mesh, "box");
            body->flags = random_chance(random, 0.4) ? ACTOR_DESTROYED : ACTOR_SOLID;
            body->rgb = pick(random, 3);
        }
        if (random_chance(random, 0.5))
            row.velocity =
                (BodyVelocity){{pick(random, 3) / 64.0}, {.z = random_between(random, -9, 9)}};
        array_push(&rows->actors, row);
    }
}

#define COPY_FRAMES(to, from, first, end)                                                \
    for (size_t i = ROWS_LOWER_BOUND(from, first); i < ROWS_LOWER_BOUND(from, end); i++) \
    array_push(to, (from)->items[i])

static void copy_frames(RowBatch *to, const RowBatch *from, int32_t first, int32_t end)
{
    COPY_FRAMES(&to->frames, &from->frames, first, end);
    COPY_FRAMES(&to->events, &from->events, first, end);
    COPY_FRAMES(&to->actors, &from->actors, first, end);
    COPY_FRAMES(&to->actions, &from->actions, first, end);
}

static void free_rows(RowBatch *rows)
{
    rows->events.count = 0;
    row_batch_free(rows);
}

// Some branches differ from their parents before their branch_frame.
static void invent(Random *random, Model *models, int index)
{
    Model *model = &models[index];
    model->row = (EpisodeRow){.spec = {.sim_version = 1, .camera = {CAMERA_FOV_DEFAULT_DEG}},
                              .status = STATUS_COMPLETE,
                              .scene_hash = "scene"};
    TEXT_FORMAT(model->row.episode_id, "episode_%d", index);
    TEXT_FORMAT(model->row.match_id, "match_%d", index);
    int32_t copied = 0;
    if (index > 0) {
        const Model *parent = &models[pick(random, index)];
        TEXT_COPY(model->row.parent_episode_id, parent->row.episode_id);
        copied = model->row.branch_frame = pick(random, parent->row.frame_count + 1);
        if (random_chance(random, 0.3))
            copied = pick(random, copied + 1);
        copy_frames(&model->rows, &parent->rows, 0, copied);
    }
    model->row.frame_count = index ? model->row.branch_frame + 1 + pick(random, 90) : FRAMES_MAX;
    for (int32_t frame = copied; frame < model->row.frame_count; frame++)
        add_random_frame(random, &model->rows, frame);
}

static void run_job(ServerFixture *fixture, StoreJob *job)
{
    List list = {0};
    list_append(&list, &job->link);
    job_runner_run(&fixture->runner, &list);
    list_pop(&list);
    require(job->error.kind == ERROR_NONE, "%s", job->error.message);
}

static void store(ServerFixture *fixture, Random *random, Model *model, bool may_interleave)
{
    static const uint8_t SCENE[] = {0x81, 0xa6, 'a', 'c', 't', 'o', 'r', 's', 0x90 + BUILT_ACTORS,
                                    0,    0};
    for (int32_t first = 0, end; first < model->row.frame_count; first = end) {
        end = first + 1 + pick(random, 150);
        StoreJob job = {.episode = model->row, .scene = {SCENE, sizeof SCENE}};
        job.interleaving = (Interleaving){may_interleave && random_chance(random, 0.5), 22};
        copy_frames(&job.rows, &model->rows, first, end);
        run_job(fixture, &job);
        model->row.episode_key = job.episode_key;
        free_rows(&job.rows);
    }
    model->is_stored = true;
}

#define CHECK_SAME_ROWS(fields, actual, expected)                                              \
    do {                                                                                       \
        assert_int_equal((actual)->count, (expected)->count);                                  \
        for (size_t i = 0; i < (actual)->count; i++)                                           \
            assert_true(fields_are_equal(fields, &(actual)->items[i], &(expected)->items[i])); \
    } while (0)

static void check_keyframes(const Episode *episode, const Model *model)
{
    Keyframe stored = KEYFRAME_AS_BUILT, expected = KEYFRAME_AS_BUILT;
    const ActorRows *rows = &model->rows.actors;
    size_t next = 0;
    for (int32_t frame = 0; frame < model->row.frame_count + 30; frame += 30) {
        assert_true(episode_read_keyframe(episode, frame, &stored, &(Error){0}));
        assert_true(stored.world_frame <= frame);
        for (; next < ROWS_LOWER_BOUND(rows, stored.world_frame + 1); next++)
            keyframe_add(&expected, &rows->items[next], BUILT_ACTORS);
        CHECK_SAME_ROWS(ACTOR_FIELDS, &stored.actors, &expected.actors);
        assert_in_range(ROWS_LOWER_BOUND(rows, frame + 1) - next, 0, 220);
    }
    keyframe_free(&stored);
    keyframe_free(&expected);
}

static void check_view(ServerFixture *fixture, const char *view, const char *id, size_t count)
{
    char sql[256];
    TEXT_FORMAT(sql, "SELECT count(*) FROM %s = '%s'", view, id);
    assert_int_equal(fixture_query(fixture, sql), count);
}

static void check_whole(ServerFixture *fixture, const Model *model)
{
    Episode episode;
    Error error;
    RowBatch chunk = {0}, all = {0};
    const RowBatch *rows = &model->rows;
    assert_true(
        reader_open_episode_on(fixture->runner.database, model->row.episode_id, &episode, &error));
    for (int32_t i = 0; i < episode_chunk_count(&episode); i++) {
        require(episode_read_chunk(&episode, i, &chunk, &error), "%s", error.message);
        array_for_each (frame, &chunk.frames)
            array_push(&all.frames, *frame);
        array_for_each (event, &chunk.events)
            array_push(&all.events, *event), all.events.items[all.events.count - 1].data = "{}";
    }
    FrameRange range = episode_match_range(&episode);
    assert_true(episode_read_match(&episode, MATCH_ACTORS | MATCH_ACTIONS, &range, &chunk, &error));
    CHECK_SAME_ROWS(FRAME_FIELDS, &all.frames, &rows->frames);
    CHECK_SAME_ROWS(EVENT_FIELDS, &all.events, &rows->events);
    CHECK_SAME_ROWS(ACTOR_FIELDS, &chunk.actors, &rows->actors);
    CHECK_SAME_ROWS(ACTION_FIELDS, &chunk.actions, &rows->actions);
    check_keyframes(&episode, model);
    check_view(fixture, "frames WHERE episode_id", model->row.episode_id, rows->frames.count);
    check_view(fixture, "events WHERE episode_id", model->row.episode_id, rows->events.count);
    check_view(fixture, "actor_frames WHERE match_id", model->row.match_id, rows->actors.count);
    check_view(fixture, "match_actions WHERE match_id", model->row.match_id, rows->actions.count);
    free_rows(&all);
    row_batch_free(&chunk);
    episode_free(&episode);
}

// Every stored row is one that some episode shows.
static void check_nothing_is_left_over(ServerFixture *fixture)
{
    static const char *const UNSHOWN[] = {
        "SELECT printf('%016x', state_hash) FROM frame_data EXCEPT SELECT state_hash FROM frames",
        "SELECT sim_frame, sequence FROM event_data EXCEPT SELECT sim_frame, sequence FROM events",
        "SELECT moving_pose_key FROM actor_velocities EXCEPT SELECT pose_key FROM actor_poses",
        ("SELECT iif(moving_pose_key, x_cm / 1024, x_cm) FROM actor_poses "
         "LEFT JOIN actor_velocities ON moving_pose_key = pose_key "
         "EXCEPT SELECT x_cm FROM actor_frames JOIN episodes USING (match_id)"),
        ("SELECT world_frame, seen_world_frame FROM action_rows EXCEPT "
         "SELECT world_frame, seen_world_frame FROM match_actions JOIN episodes USING (match_id)"),
    };
    for (size_t i = 0; i < COUNT_OF(UNSHOWN); i++) {
        char sql[320];
        TEXT_FORMAT(sql, "SELECT count(*) FROM (%s)", UNSHOWN[i]);
        assert_int_equal(fixture_query(fixture, sql), 0);
    }
    LeftoverRows leftovers;
    assert_true(leftovers_count_rows(fixture->runner.database, &leftovers, &(Error){0}));
    assert_int_equal(leftovers.count, 0);
}

static void delete_episode(ServerFixture *fixture, Model *model, bool with_sql)
{
    sqlite3 *database = fixture->runner.database;
    Error error;
    if (with_sql) {
        assert_true(sql_run(database, "DELETE FROM episodes WHERE episode_id = :episode_id",
                            EPISODE_FIELDS, &model->row, &error) &&
                    leftovers_delete_rows(database, &(int64_t){0}, &error));
    } else {
        run_job(fixture, &(StoreJob){.kind = STORE_JOB_DELETE, .episode = model->row});
    }
    model->is_stored = false;
}

TEST(branches_stay_whole_and_nothing_else_stays_as_episodes_are_deleted)
{
    for (uint64_t seed = 0; seed < 6; seed++) {
        Random random = random_seeded(seed, 0);
        ServerFixture *fixture = fixture_create(NULL);
        Model *models = memory_new(EPISODES, sizeof *models);
        for (int i = 0; i < EPISODES; i++) {
            invent(&random, models, i);
            store(fixture, &random, &models[i], seed % 2);
        }
        assert_true(fixture_query(fixture, "SELECT count(*) FROM frame_data") <
                    fixture_query(fixture, "SELECT count(*) FROM frames"));
        for (int left = EPISODES; left > 0; left--) {
            Model *doomed =
                &models[left == EPISODES ? seed / 4 : (uint64_t)pick(&random, EPISODES)];
            while (!doomed->is_stored)
                doomed = &models[pick(&random, EPISODES)];
            for (int i = 0; i < EPISODES; i++)
                if (models[i].is_stored)
                    check_whole(fixture, &models[i]);
            delete_episode(fixture, doomed, random_chance(&random, 0.4));
            check_nothing_is_left_over(fixture);
        }
        assert_int_equal(
            fixture_query(
                fixture,
                "SELECT count(*) FROM (SELECT 1 FROM match_segments "
                "UNION SELECT 1 FROM actor_velocities "
                "UNION SELECT 1 FROM actor_names UNION SELECT 1 FROM actor_styles "
                "UNION SELECT 1 FROM actor_keyframes UNION SELECT 1 FROM shared_frames "
                "UNION SELECT 1 FROM actor_pose_ranges UNION SELECT 1 FROM episode_spans)"),
            0);
        for (int i = 0; i < EPISODES; i++)
            free_rows(&models[i].rows);
        free(models);
        fixture_destroy(fixture);
    }
}

TEST(a_read_fails_once_the_episode_or_its_images_have_changed)
{
    ServerFixture *fixture = fixture_create(NULL);
    Random random = random_seeded(1, 0);
    Model model = {0};
    invent(&random, &model, 0);
    store(fixture, &random, &model, false);
    Error error;
    Episode episode;
    RowBatch rows = {0};
    ConnectionPool *pool = connection_pool_open(fixture->store, &error);
    assert_true(reader_open_episode(pool, "episode_0", &episode, &error));
    connection_pool_release(pool);
    assert_true(episode_read_chunk(&episode, 0, &rows, &error));

    fixture_query(fixture, "UPDATE episodes SET image_bytes = 1 RETURNING 1");
    assert_false(episode_read_chunk(&episode, 1, &rows, &error));
    assert_contains(error.message, "images of episode_0 were replaced");
    delete_episode(fixture, &model, false);
    FrameRange range = episode_match_range(&episode);
    assert_false(episode_read_match(&episode, MATCH_ACTORS, &range, &rows, &error));
    assert_contains(error.message, "episode_0 was deleted while");
    episode_free(&episode);
    row_batch_free(&rows);
    free_rows(&model.rows);
    fixture_destroy(fixture);
}

// Busy worlds

#define MOVERS 500

static const char SPINNING[] =
    "local boxes = {}\n"
    "function Build(World)\n"
    "  World:SpawnBox{Location = FVector.new(0, 0, -10), Size = FVector.new(9000, 9000, 20)}\n"
    "  for row = 0, 1 do World:AddStart(FVector.new(0, 2000 * row, 96), 0) end\n"
    "  for i = 1, 500 do\n"
    "    boxes[i] = World:SpawnBox{Location = FVector.new(i, 0, 900), Size = FVector.new(9, 9, "
    "9)}\n"
    "  end\n"
    "end\n"
    "local turn = FQuat.MakeFromEuler(0, 0, 3)\n"
    "function Tick() for _, box in ipairs(boxes) do box:AddWorldRotation(turn) end end";

static FixtureClient *seat_with(ServerFixture *fixture, Join join)
{
    FixtureClient *client = fixture_connect(fixture);
    fixture_send(client, &MESSAGE_JOIN, &join);
    fixture_settle(fixture);
    return client;
}

static void act(ServerFixture *fixture, FixtureClient *client)
{
    fixture_act(fixture, client, 1, client->step.sim_frame + 1, (Action){0});
}

TEST(a_busy_lockstep_world_waits_for_the_disk)
{
    ServerFixture *fixture = fixture_create(SPINNING);
    FixtureClient *client = seat_with(fixture, (Join){1});
    fixture->disk_stalled = true;
    for (int frame = 0; frame < 55; frame++)
        fixture_act(fixture, client, 1, frame, (Action){0});
    assert_int_equal(client->step.sim_frame, MATCH_LOG_LOCKSTEP_ROWS_MAX / MOVERS);
    fixture->disk_stalled = false;
    fixture_settle(fixture);
    assert_int_equal(client->step.sim_frame, 54);
    fixture_destroy(fixture);
}

TEST(a_replay_of_a_late_joiner_takes_the_earlier_rows_from_its_match)
{
    ServerFixture *fixture = fixture_create(SPINNING);
    Join join = {1, {.match_name = "busy", .pace = PACE_REALTIME}, .match_size = 2};
    act(fixture, seat_with(fixture, join));
    fixture_advance(fixture, 2 * NS_PER_S);
    act(fixture, seat_with(fixture, join));
    fixture_advance(fixture, NS_PER_S / 5);
    array_for_each (client, &fixture->clients)
        fixture_send(*client, &MESSAGE_ABORT, &(Abort){1});
    fixture_advance(fixture, NS_PER_S);
    int64_t poses = fixture_query(fixture, "SELECT count(*) FROM actor_poses");

    fixture->records_replays = true;
    assert_int_equal(fixture_replay(fixture, "pawn = 1"), 1);
    fixture_settle(fixture);
    assert_in_range(fixture_query(fixture, "SELECT count(*) FROM actor_poses"), poses + MOVERS,
                    poses * 3 / 2);
    assert_int_equal(
        fixture_query(fixture,
                      "SELECT count(DISTINCT match_id) * (count(*) > 50000) FROM actor_frames"),
        2);
    assert_int_equal(
        fixture_query(fixture,
                      "SELECT count(DISTINCT rows) FROM (SELECT count(*) AS rows FROM episodes "
                      "JOIN actor_frames USING (match_id) WHERE pawn = 1 "
                      "AND world_frame < first_world_frame + frame_count GROUP BY episode_id)"),
        1);
    fixture_destroy(fixture);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(branches_stay_whole_and_nothing_else_stays_as_episodes_are_deleted),
        cmocka_unit_test(a_read_fails_once_the_episode_or_its_images_have_changed),
        cmocka_unit_test(a_busy_lockstep_world_waits_for_the_disk),
        cmocka_unit_test(a_replay_of_a_late_joiner_takes_the_earlier_rows_from_its_match),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
