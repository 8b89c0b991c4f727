#include "common/base/text.h"
#include "common/store/reader.h"
#include "common/store/statement.h"
#include "common/store/store.h"
#include "proto/recording_options.h"
#include "server/daemon/commands.h"
#include "server/daemon/core/replay.h"

typedef struct ReplayTask {
    Daemon *daemon;
    Request *request;
    uv_work_t load;
    Replay replay;
} ReplayTask;

static json_t *text_or_null(const char *text)
{
    return text && text[0] ? json_string(text) : json_null();
}

static json_t *result_of(const Replay *replay)
{
    bool diverged = replay->first_divergent_frame >= 0;
    // With nothing to compare against, it is neither exact nor not.
    json_t *exact = diverged || replay->frames_compared > 0 ? json_boolean(!diverged) : json_null();
    return json_pack("{so so so so si si si so}", "replay_episode_id",
                     text_or_null(replay->episode_id), "exact", exact, "first_divergent_frame",
                     diverged ? json_integer(replay->first_divergent_frame) : json_null(),
                     "divergent_column", text_or_null(replay->divergent_column), "inputs",
                     (int)replay->record.rows.frames.count, "frames", replay->frames_played,
                     "frames_compared", replay->frames_compared, "end_reason",
                     text_or_null(END_REASON_NAMES[replay->end_reason]));
}

static void on_done(void *object, Replay *replay)
{
    ReplayTask *task = object;
    if (replay->error.kind == ERROR_NONE)
        request_reply(task->request, result_of(replay));
    else
        request_fail(task->request, &replay->error);
    replay_free(replay);
    free(task);
}

static void start(ReplayTask *task)
{
    if (task->replay.error.kind != ERROR_NONE || !replay_start(task->daemon->server, &task->replay))
        on_done(task, &task->replay);
}

// From the store

static bool read_parent(sqlite3 *database, Replay *replay, Error *error)
{
    EpisodeRow *parent = &replay->record.row;
    if (!reader_episode(database, parent->episode_id, parent, error))
        return false;
    if (parent->status == STATUS_RECORDING)
        return error_failed(error, "it is still recording");
    if (episode_is_foreign(parent))
        return error_failed(error,
                            "it was imported from another engine (%s), and cannot be replayed "
                            "exactly. To play its inputs here, give its trajectory.jsonl to "
                            "`simtrace replay --inputs`",
                            parent->engine_version);
    if (parent->sim_version != SIM_VERSION)
        return error_failed(error,
                            "it was recorded with sim_version %d and this server has %d. "
                            "Replay it with revision %s",
                            parent->sim_version, SIM_VERSION, parent->git_revision);
    TEXT_COPY(replay->setup.scenario, parent->setup.scenario);
    TEXT_COPY(replay->setup.params, parent->setup.params);
    replay->setup.seed = parent->setup.seed;
    return reader_rows(database, parent, &replay->record.rows, error) &&
           reader_influences(database, parent, &replay->record.rows, &replay->record.assets,
                             error) &&
           (replay->record.rows.frames.count > 0 || error_failed(error, "it has no frames"));
}

// On a thread of libuv's pool, so that no tick waits for the disk.
static void load(uv_work_t *work)
{
    ReplayTask *task = CONTAINER_OF(work, ReplayTask, load);
    sqlite3 *database = store_open_for_reading(task->daemon->config.store, &task->replay.error);
    // One transaction, so that a delete cannot come between the episode and its rows.
    if (database && sql_run(database, "BEGIN", NULL, NULL, &task->replay.error))
        read_parent(database, &task->replay, &task->replay.error);
    sqlite3_close(database);
}

// Unless asked otherwise, a replay has the images that its parent had.
static void follow_parents_images(Replay *replay)
{
    CaptureSettings *asked = &replay->setup.capture, had = replay->record.row.setup.capture;
    if (had.every == 0 && !asked->width && !asked->every)
        replay->wants_images = false;
    *asked = capture_settings_or(*asked, had);
}

static void on_loaded(uv_work_t *work, int status)
{
    (void)status;
    ReplayTask *task = CONTAINER_OF(work, ReplayTask, load);
    task->daemon->loads_running--;
    if (task->daemon->config.server.capture.every > 0)
        follow_parents_images(&task->replay);
    start(task);
}

// From the request

static bool read_inputs(json_t *inputs, Replay *replay, Error *error)
{
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        FrameRow frame = {.sim_frame = (int32_t)i};
        RecordedAction *action = &frame.action;
        int jump, fire;
        const char *hash;
        if (json_unpack(json_array_get(inputs, i), "[FFFFbbs]", &action->move_right,
                        &action->move_forward, &action->look_yaw, &action->look_pitch, &jump, &fire,
                        &hash) != 0)
            return error_input(
                error, "input %zu must be [right, forward, yaw, pitch, jump, fire, hash]", i);
        action->jump = jump;
        action->fire = fire;
        frame.state_hash = strtoull(hash, NULL, 16);
        array_push(&replay->record.rows.frames, frame);
    }
    return replay->record.rows.frames.count > 0 ||
           error_input(error, "replay needs an episode_id or inputs");
}

static bool read_request(json_t *body, Replay *replay, Error *error)
{
    EpisodeSetup *setup = &replay->setup;
    const char *episode_id = NULL, *scenario = NULL, *params = NULL, *tag = NULL;
    json_t *inputs = NULL;
    json_int_t seed = 0;
    int check = false, capture = true;
    json_error_t problem;
    if (json_unpack_ex(body, &problem, 0, "{s?s s?o s?s s?s s?I s?b s?s s?b s?i s?i s?i}",
                       "episode_id", &episode_id, "inputs", &inputs, "scenario", &scenario,
                       "params", &params, "seed", &seed, "check", &check, "tag", &tag, "capture",
                       &capture, "width", &setup->capture.width, "height", &setup->capture.height,
                       "capture_every", &setup->capture.every) != 0)
        return error_input(error, "the replay request is malformed: %s", problem.text);
    setup->seed = seed;
    replay->unrecorded = check;
    replay->wants_images = capture && !check;
    return user_text_copy(replay->record.row.episode_id, ID_SIZE, episode_id, "episode_id",
                          error) &&
           user_text_copy(setup->scenario, NAME_SIZE, scenario, "scenario", error) &&
           user_text_copy(setup->params, SETTINGS_SIZE, params, "params", error) &&
           user_text_copy(setup->tag, TAG_SIZE, tag, "tag", error) &&
           (replay->record.row.episode_id[0] || read_inputs(inputs, replay, error));
}

void command_replay(Daemon *daemon, Request *request)
{
    ReplayTask *task = memory_new(1, sizeof *task);
    task->daemon = daemon;
    task->request = request;
    replay_delegate_bind(&task->replay.on_done, on_done, task);
    if (read_request(request->body, &task->replay, &task->replay.error) &&
        task->replay.record.row.episode_id[0]) {
        daemon->loads_running++;
        uv_queue_work(&daemon->loop, &task->load, load, on_loaded);
    } else {
        start(task);
    }
}
