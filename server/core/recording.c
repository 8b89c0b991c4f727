#include "server/core/recording.h"

#include "build_info.h"
#include "common/asset/asset_cache.h"
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/render/renderer.h"

// Rows are gathered by episode, because SQLite inserts a run of neighbouring keys fastest. The age
// bounds what a crash can lose.
#define BATCH_FRAMES 512
#define BATCH_AGE_NS (500 * NS_PER_MS)
// With more realtime seats than this, their rows are interleaved (interleave.h), and all batches go
// at the last tick of each period. The age then only stands in for a tick that does not come.
#define CLUSTERED_SEATS_MAX 16
#define INTERLEAVED_BATCH_AGE_NS (550 * NS_PER_MS)
// A batch starts with room for this many, so that it is seldom copied as it grows.
#define USUAL_REALTIME_FRAMES 17
#define USUAL_LOCKSTEP_FRAMES 192
// What a batch costs the writer besides its rows, counted in rows.
#define BATCH_OVERHEAD_ROWS 32

#define ALL_CAPTURES_OUT ((1U << CAPTURE_QUEUE_MAX) - 1)

static void fail(Recording *recording, EndReason reason, const char *what, const char *cause)
{
    // Lost rows matter more than lost images.
    if (recording->failure == reason || recording->failure == END_IO_ERROR)
        return;
    recording->failure = reason;
    TEXT_FORMAT(recording->failure_message, "%s: %s", what, cause);
    text_make_printable(recording->failure_message);
    recording_context_report(recording->recording_context, recording->episode.episode_id,
                             recording->failure_message);
}

// Storing

static size_t rows_of_job(const Recording *recording)
{
    return row_batch_count(&recording->job.rows) + recording->job_share.new_rows +
           BATCH_OVERHEAD_ROWS;
}

static void submit(Recording *recording, Status status)
{
    RecordingContext *recording_context = recording->recording_context;
    StoreJob *job = &recording->job;
    job->episode = recording->episode;
    job->episode.status = status;
    if (status == STATUS_RECORDING)
        job->episode.ending = (Ending){END_NONE};
    recording->job_share = recording->last_share;
    recording->last_share = (MatchLogShare){0};
    if (recording->match_log)
        match_log_share(recording->match_log, &recording->job_share);
    job->rows = recording->pending;
    match_log_share_give(&recording->job_share, job);
    job->interleaving = recording->interleaving;
    recording->pending = (RowBatch){0};
    array_for_each (influence, &job->rows.influences)
        if (influence->asset_id[0])
            asset_set_add(&job->assets, asset_set_find(&recording->assets, influence->asset_id));
    recording->job_out = true;
    recording->submitted_ns = server_io_now_ns(recording_context->io);
    recording_context->rows_queued += rows_of_job(recording);
    recording_context->io->store(recording_context->io->context, job);
}

static void finish(Recording *recording, Status status)
{
    RecordingContextTotals *totals = &recording->recording_context->totals;
    recording->episode.status = status;
    recording->finished = true;
    const EpisodeRow *episode = &recording->episode;
    if (episode->frame_count == 0)
        return;
    ++*(status == STATUS_COMPLETE ? &totals->episodes_complete : &totals->episodes_incomplete);
    log_debug("%s: %s, %d frames, ended as %s", episode->episode_id, STATUS_NAMES[status],
              episode->frame_count, ending_name(&episode->ending));
}

// The last batch carries the final status, so it waits until every image is accounted for.
static void finalize_if_possible(Recording *recording)
{
    if (recording->world || recording->job_out || recording->captures_out ||
        recording->is_status_deferred)
        return;
    if (recording->store_failed) {
        recording->episode.ending = (Ending){END_IO_ERROR};
        recording_context_abandon(recording->recording_context, &recording->episode);
        finish(recording, STATUS_INCOMPLETE);
    } else if (recording->episode.frame_count == 0) {
        finish(recording, STATUS_INCOMPLETE);
    } else {
        submit(recording, recording->final_status);
    }
}

// A branch that was never played holds nothing but a copy, of which part may be stored by now.
static void finish_or_discard(Recording *recording, StoreJob *job)
{
    EpisodeRow *episode = &recording->episode;
    if (job->kind == STORE_JOB_DELETE) {
        episode->frame_count = 0;
        finish(recording, STATUS_INCOMPLETE);
    } else if (episode->frame_count <= episode->branch_frame) {
        job->kind = STORE_JOB_DELETE;
        submit(recording, job->episode.status);
    } else {
        finish(recording, job->episode.status);
    }
}

static void on_batch_stored(void *object, StoreJob *job)
{
    Recording *recording = object;
    recording->recording_context->rows_queued -= rows_of_job(recording);
    int32_t world_frame = recording->job_share.world_frame;
    match_log_share_free(&recording->job_share);
    array_free(&job->match_rows);
    row_batch_free(&job->rows);
    asset_set_free(&job->assets);
    recording->job_out = false;
    if (job->error.kind == ERROR_NONE) {
        recording->episode.episode_key = job->episode_key;
        if (recording->match_log)
            match_log_confirm(recording->match_log, world_frame);
    } else {
        recording->store_failed = true;
        fail(recording, END_IO_ERROR, "cannot store rows", job->error.message);
    }
    if (!recording->store_failed && job->episode.status != STATUS_RECORDING)
        finish_or_discard(recording, job);
    else
        finalize_if_possible(recording);
    recording_delegate_execute(&recording->on_progress, recording);
}

static bool is_batch_due(const Recording *recording, int64_t now_ns)
{
    size_t frames = recording->pending.frames.count;
    int64_t age_ns = now_ns - recording->submitted_ns;
    if (recording->match_log && recording->match_log->unsent_rows >= MATCH_LOG_BATCH_ROWS)
        return true;
    if (!recording->interleaving.is_wanted)
        return frames >= BATCH_FRAMES || age_ns >= BATCH_AGE_NS;
    bool period_ends = (recording->recording_context->tick + 1) % INTERLEAVE_TICKS == 0;
    return frames >= BATCH_FRAMES || age_ns >= INTERLEAVED_BATCH_AGE_NS || (period_ends && frames);
}

void recording_flush_if_due(Recording *recording, int64_t now_ns)
{
    if (is_batch_due(recording, now_ns) && row_batch_count(&recording->pending) > 0 &&
        !recording->job_out && !recording->store_failed)
        submit(recording, STATUS_RECORDING);
}

// Images

static void add_capture_row(Recording *recording, CaptureRow row)
{
    RecordingContextTotals *totals = &recording->recording_context->totals;
    array_push(&recording->pending.captures, row);
    recording->episode.image_bytes += row.image_bytes;
    ++*(row.dropped ? &recording->episode.capture_dropped : &recording->episode.capture_frames);
    ++*(row.dropped ? &totals->captures_dropped : &totals->captures);
}

static void on_image_drawn(void *object, const CaptureOutcome *outcome)
{
    Recording *recording = object;
    const CaptureDrawn *drawn = &outcome->drawn;
    bool dropped = drawn->error[0] != '\0';
    recording->captures_out &= ~(1U << (outcome->job - recording->captures));
    recording->recording_context->captures_queued--;
    add_capture_row(recording, (CaptureRow){outcome->job->sim_frame, dropped, drawn->pixel_hash,
                                            drawn->image_bytes});
    if (dropped)
        fail(recording, END_CAPTURE_ERROR, "cannot capture an image", drawn->error);
    finalize_if_possible(recording);
    recording_delegate_execute(&recording->on_progress, recording);
}

static bool is_capture_frame(const Recording *recording, int32_t sim_frame)
{
    int32_t every = recording->episode.setup.capture.every;
    return every > 0 && sim_frame % every == 0;
}

static void capture(Recording *recording, int32_t sim_frame)
{
    if (recording->captures_out == ALL_CAPTURES_OUT) {
        add_capture_row(recording, (CaptureRow){sim_frame, .dropped = true});
        return;
    }
    RecordingContext *recording_context = recording->recording_context;
    int slot = __builtin_ctz(~recording->captures_out);
    CaptureJob *job = &recording->captures[slot];
    job->sim_frame = sim_frame;
    job->snapshot.count = 0;
    world_snapshot_for(recording->world, recording->episode.pawn, -1, &recording_context->snapshot);
    snapshot_put(&job->snapshot, &recording_context->snapshot);
    recording->captures_out |= 1U << slot;
    recording_context->captures_queued++;
    recording_context->io->capture(recording_context->io->context, job);
}

static void init_capture_stream(Recording *recording)
{
    EpisodeRow *episode = &recording->episode;
    CaptureSettings settings = episode->setup.capture;
    episode->intrinsics = camera_intrinsics(episode->spec.camera, settings.width, settings.height);
    recording->capture_stream.assets = &recording->assets;
    recording->capture_stream.realtime = episode->setup.pace == PACE_REALTIME;
    recording->capture_stream.open =
        (CaptureOpen){.capture_stream = ++recording->recording_context->streams,
                      .pawn = episode->pawn,
                      .width = settings.width,
                      .height = settings.height,
                      .scene = bytes_span(&recording->scene),
                      .render_version = episode->spec.render_version,
                      .camera = episode->spec.camera};
    TEXT_COPY(recording->capture_stream.open.episode_id, episode->episode_id);
    for (int i = 0; i < CAPTURE_QUEUE_MAX; i++) {
        recording->captures[i].capture_stream = &recording->capture_stream;
        capture_delegate_bind(&recording->captures[i].on_done, on_image_drawn, recording);
    }
}

// World events

static void on_shot(void *object, const Shot *shot)
{
    Recording *recording = object;
    if (shot->shooter->id == recording->episode.pawn)
        event_rows_add_shot(&recording->pending, &recording->world->scene, shot);
}

static void on_script_event(void *object, const ScriptEvent *note)
{
    Recording *recording = object;
    PawnId pawn = recording->episode.pawn;
    if (!script_event_is_for(note, &recording->world->pawns.items[pawn]))
        return;
    event_rows_add_script_event(&recording->pending, recording->world, pawn, note);
    recording->episode.script_errors += text_equal(note->name, SCRIPT_EVENT_ERROR);
}

Recording *recording_begin(RecordingContext *recording_context, const EpisodeRow *episode,
                           MatchLog *match_log, Span scene)
{
    World *world = match_log->world_runner->world;
    Recording *recording = memory_new(1, sizeof *recording);
    recording->recording_context = recording_context;
    recording->world = world;
    recording->match_log = match_log;
    recording->submitted_ns = server_io_now_ns(recording_context->io);
    bytes_append(&recording->scene, scene.data, scene.size);
    recording->job.is_live = true;
    recording->job.scene = bytes_span(&recording->scene);
    store_job_delegate_bind(&recording->job.on_done, on_batch_stored, recording);

    EpisodeRow *row = &recording->episode;
    *row = *episode;
    recording_context_make_id(recording_context, "episode", MODE_NAMES[row->setup.mode],
                              row->setup.seed, row->episode_id);
    recording_context_format_now(recording_context, row->started_utc, sizeof row->started_utc);
    scene_hash_of(scene, row->scene_hash);
    TEXT_COPY(row->engine_version, "SimTrace " BUILD_VERSION);
    TEXT_COPY(row->git_revision, BUILD_REVISION);
    TEXT_COPY(row->lua_version, script_lua_version());
    row->spec.sim_version = world->sim_version;
    row->spec.buttons = world->buttons;
    row->spec.observations = world->observations;
    row->spec.render_version = render_version_to_draw(episode->spec.render_version);
    row->start = world->pawns.items[row->pawn].state;
    recording->task_log = task_log_begin(world, row->pawn);
    if (row->setup.capture.every > 0)
        init_capture_stream(recording);

    shot_delegate_add(&world->on_shot, on_shot, recording);
    script_event_delegate_add(&world->on_script_event, on_script_event, recording);
    return recording;
}

bool recording_has_room(const Recording *recording)
{
    bool is_match_behind = recording->job_out && recording->match_log &&
                           recording->match_log->unconfirmed_rows >= MATCH_LOG_LOCKSTEP_ROWS_MAX;
    return recording->pending.frames.count < PENDING_FRAMES_MAX && !is_match_behind &&
           (recording->captures_out != ALL_CAPTURES_OUT ||
            !is_capture_frame(recording, recording->episode.frame_count));
}

static void hold_assets(Recording *recording)
{
    const AssetSet *assets = &recording->match_log->world_runner->assets;
    while (recording->assets.count < assets->count)
        asset_set_add(&recording->assets, assets->items[recording->assets.count]);
}

FrameRow *recording_add_frame(Recording *recording, const FrameRow *frame)
{
    EpisodeRow *episode = &recording->episode;
    const Pawn *pawn = &recording->world->pawns.items[episode->pawn];
    if (episode->frame_count++ == 0)
        episode->first_world_frame = recording->world->frame;
    recording->match_log->has_episode = true;
    episode->team = pawn->team;
    episode->filled_frames += frame->filled;
    episode->total_reward += frame->reward;
    episode->shots_fired = pawn->shots_fired;
    episode->shots_hit = pawn->shots_hit;
    recording->recording_context->totals.frames++;
    recording->recording_context->totals.filled_frames += frame->filled;

    const RecordingContext *context = recording->recording_context;
    if (episode->setup.pace == PACE_REALTIME && frame->sim_frame >= episode->branch_frame)
        recording->interleaving = (Interleaving){context->realtime_seats > CLUSTERED_SEATS_MAX,
                                                 context->tick - frame->sim_frame};

    if (recording->pending.frames.count == 0)
        array_reserve(&recording->pending.frames, episode->setup.pace == PACE_REALTIME
                                                      ? USUAL_REALTIME_FRAMES
                                                      : USUAL_LOCKSTEP_FRAMES);
    array_push(&recording->pending.frames, *frame);
    task_log_add_frame(&recording->task_log, recording->world, episode->pawn, &recording->pending);
    hold_assets(recording);
    if (is_capture_frame(recording, frame->sim_frame))
        capture(recording, frame->sim_frame);
    if (episode->setup.pace == PACE_REALTIME &&
        (recording->pending.frames.count > PENDING_FRAMES_MAX ||
         recording->match_log->unconfirmed_rows > MATCH_LOG_REALTIME_ROWS_MAX))
        fail(recording, END_IO_ERROR, "cannot store rows", "the disk is not keeping up");
    return &recording->pending.frames.items[recording->pending.frames.count - 1];
}

void recording_end(Recording *recording, const Ending *ending, Status status)
{
    shot_delegate_remove_all(&recording->world->on_shot, recording);
    script_event_delegate_remove_all(&recording->world->on_script_event, recording);
    recording->world = NULL;
    task_log_free(&recording->task_log);
    hold_assets(recording);
    match_log_share(recording->match_log, &recording->last_share);
    recording->match_log = NULL;
    recording->episode.ending = *ending;
    recording->final_status = status;
    finalize_if_possible(recording);
}

void recording_defer_status(Recording *recording)
{
    recording->is_status_deferred = true;
}

void recording_set_status(Recording *recording, Status status)
{
    recording->is_status_deferred = false;
    recording->final_status = status;
    finalize_if_possible(recording);
    recording_delegate_execute(&recording->on_progress, recording);
}

void recording_destroy(Recording *recording)
{
    assert(recording->finished);
    const ServerIo *io = recording->recording_context->io;
    if (recording->capture_stream.open.capture_stream)
        io->close_stream(io->context, &recording->capture_stream);
    for (int i = 0; i < CAPTURE_QUEUE_MAX; i++)
        array_free(&recording->captures[i].snapshot);
    row_batch_free(&recording->pending);
    match_log_share_free(&recording->last_share);
    array_free(&recording->scene);
    asset_set_free(&recording->assets);
    free(recording);
}
