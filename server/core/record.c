#include "server/core/record.h"

#include "common/model/versions.h"
#include "common/store/episode_rows.h"
#include "server/core/server_io.h"

// Enough that most episodes are read at once, and that a realtime branch never waits.
#define WINDOW_CHUNKS 4

static bool take_frames(const EpisodeRow *row, const FrameRows *chunk, int32_t first,
                        FrameRows *frames, Error *error)
{
    array_for_each (stored, chunk) {
        FrameRow frame = *stored;
        if (frame.sim_frame != first + (int32_t)frames->count)
            break;
        if (!frame_clamp_action(&frame))
            return error_input(error, "frame %d has an input that is not finite", frame.sim_frame);
        if (!row->cuts_recorded)
            frame_clear_cut_and_steering(&frame);
        array_push(frames, frame);
    }
    return true;
}

static bool read_frames(const Episode *episode, int32_t first, RowBatch *chunk,
                        RecordWindow *window)
{
    int32_t index = first / EPISODE_CHUNK_FRAMES;
    int32_t end = MIN(index + WINDOW_CHUNKS, episode_chunk_count(episode));
    for (; index < end; index++) {
        FrameRows *frames = &window->rows.frames;
        if (!episode_read_chunk(episode, index, chunk, &window->error) ||
            !take_frames(&episode->row, &chunk->frames, first, frames, &window->error))
            return false;
        array_for_each (event, &chunk->events)
            array_push(&window->rows.events, *event);
        chunk->events.count = 0; // their data has moved
        window->end_frame = episode_chunk_range(episode, index).end;
        int32_t reached = first + (int32_t)frames->count;
        if (reached < MIN(window->end_frame, episode->row.frame_count))
            return error_failed(&window->error, "frame %d is missing from the store", reached);
    }
    return true;
}

static bool read_actions(const Episode *episode, int32_t first, RowBatch *chunk,
                         RecordWindow *window)
{
    FrameRange left = {first, episode_match_range(episode).end};
    for (int i = 0; i < WINDOW_CHUNKS && left.first < left.end; i++) {
        if (!episode_read_match(episode, MATCH_ACTIONS, &left, chunk, &window->error))
            return false;
        array_for_each (action, &chunk->actions)
            array_push(&window->rows.actions, *action);
    }
    window->end_frame = left.first < left.end ? left.first : INT32_MAX;
    return true;
}

static void read_window(const Record *record, int32_t first, RecordWindow *window)
{
    RowBatch chunk = {0};
    row_batch_clear(&window->rows);
    if (!(record->kind == RECORD_EPISODE ? read_frames : read_actions)(&record->episode, first,
                                                                       &chunk, window))
        window->end_frame = INT32_MAX;
    row_batch_free(&chunk);
}

Record *record_create(Episode *episode, RecordKind kind)
{
    Record *record = memory_new(1, sizeof *record);
    *record = (Record){*episode, .kind = kind};
    *episode = (Episode){0};
    read_window(record, 0, &record->window);
    return record;
}

static bool check_replayable(const EpisodeRow *row, Error *error)
{
    if (row->status == STATUS_RECORDING)
        return error_failed(error,
                            "it is still recording, or its daemon has crashed and none has "
                            "started since. After a crash, run `simtrace recapture` on the store");
    if (episode_is_foreign(row))
        return error_failed(error,
                            "it was imported from another engine (%s), and cannot be replayed "
                            "exactly. To play its inputs here, give its trajectory.jsonl to "
                            "`simtrace replay --inputs`",
                            row->engine_version);
    if (!sim_version_is_known(row->spec.sim_version))
        return error_failed(error,
                            "it was recorded with sim_version %d and this server knows 1 to %d. "
                            "Replay it with revision %s",
                            row->spec.sim_version, SIM_VERSION, row->git_revision);
    return row->frame_count > 0 || error_failed(error, "it has no frames");
}

static Record *load(ConnectionPool *pool, const char *episode_id, RecordKind kind, Error *error)
{
    Episode episode = {0};
    if (!reader_open_episode(pool, episode_id, &episode, error) ||
        (kind == RECORD_EPISODE && !check_replayable(&episode.row, error))) {
        episode_free(&episode);
        return NULL;
    }
    Record *record = record_create(&episode, kind);
    record->pool = pool;
    return record;
}

Record *record_load_episode(ConnectionPool *pool, const char *episode_id, Error *error)
{
    return load(pool, episode_id, RECORD_EPISODE, error);
}

Record *record_load_match(ConnectionPool *pool, const EpisodeRow *episode, Error *error)
{
    EpisodeRow last;
    StoreConnection *connection = connection_borrow(pool, error);
    if (!connection)
        return NULL;
    bool found =
        reader_last_of_match(connection_database(connection), episode->match_id, &last, error);
    connection_return(connection);
    return found ? load(pool, last.episode_id[0] ? last.episode_id : episode->episode_id,
                        RECORD_MATCH, error)
                 : NULL;
}

void record_release(Record *record)
{
    if (!record)
        return;
    list_unlink(&record->link);
    record->is_released = true;
    if (record->is_reading)
        return;
    episode_free(&record->episode);
    row_batch_free(&record->window.rows);
    row_batch_free(&record->next.rows);
    free(record);
}

bool record_is_all_read(const Record *record)
{
    return (record->has_next ? &record->next : &record->window)->end_frame == INT32_MAX;
}

bool record_reach(Record *record, const ServerIo *io, int32_t frame)
{
    if (frame >= record->window.end_frame && record->has_next) {
        RecordWindow passed = record->window;
        record->window = record->next;
        record->next = passed;
        record->has_next = false;
    }
    if (!record->has_next && !record->is_reading && !record_is_all_read(record)) {
        record->is_reading = true;
        io->read_ahead(io->context, record);
    }
    record->is_awaited = frame >= record->window.end_frame;
    return !record->is_awaited;
}

void record_read_next(Record *record)
{
    read_window(record, record->window.end_frame, &record->next);
    // Hundreds of records may be open, and each is read seldom.
    if (record->pool)
        connection_pool_close_idle(record->pool);
}

void record_finish_read(Record *record)
{
    record->is_reading = false;
    record->has_next = true;
    if (record->is_released)
        record_release(record);
    else if (record->is_awaited)
        record_delegate_execute(&record->on_ready, record);
}
