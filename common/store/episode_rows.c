#include "common/store/episode_rows.h"

#include "common/store/start_snapshot.h"

int32_t episode_chunk_count(const Episode *episode)
{
    return (MAX(episode->row.frame_count, 1) - 1) / EPISODE_CHUNK_FRAMES + 1;
}

FrameRange episode_chunk_range(const Episode *episode, int32_t index)
{
    bool is_last = index == episode_chunk_count(episode) - 1;
    return (FrameRange){index == 0 ? INT32_MIN : index * EPISODE_CHUNK_FRAMES,
                        is_last ? INT32_MAX : (index + 1) * EPISODE_CHUNK_FRAMES};
}

bool episode_read_chunk(const Episode *episode, int32_t index, RowBatch *rows, Error *error)
{
    RowSource *source = episode->source;
    row_batch_clear(rows);
    return source->ops->read_chunk(source, index, episode_chunk_range(episode, index), rows, error);
}

FrameRange episode_match_range(const Episode *episode)
{
    int64_t end = (int64_t)episode->row.first_world_frame + episode->row.frame_count;
    return (FrameRange){INT32_MIN, (int32_t)MAX(MIN(end, INT32_MAX), 0)};
}

bool episode_read_match(const Episode *episode, MatchTables tables, FrameRange *remaining,
                        RowBatch *rows, Error *error)
{
    RowSource *source = episode->source;
    FrameRange range = *remaining;
    row_batch_clear(rows);
    if (!source->ops->read_match(source, tables, &range, rows, error))
        return false;
    remaining->first = range.end;
    return true;
}

bool episode_read_keyframe(const Episode *episode, int32_t world_frame, Keyframe *keyframe,
                           Error *error)
{
    RowSource *source = episode->source;
    keyframe->world_frame = -1;
    keyframe->actors.count = 0;
    return !source->ops->read_keyframe ||
           source->ops->read_keyframe(source, world_frame, keyframe, error);
}

bool episode_read_start(const Episode *episode, Snapshot *snapshot, Error *error)
{
    int32_t latest = MAX(episode->row.first_world_frame, 0) - 1;
    snapshot_free(snapshot);
    *snapshot = (Snapshot){.world_frame = latest};
    RowBatch rows = {0};
    bool ok = episode_read_chunk(episode, 0, &rows, error);
    const char *text =
        ok ? task_rows_find(&rows, &episode->row.spec.observations, -1).start_snapshot : NULL;
    if (text && (!start_snapshot_parse(text, snapshot) || snapshot->world_frame > latest))
        ok = error_failed(error,
                          "%s: the world of its starting state is damaged. Restore the episode "
                          "from a copy, or delete it",
                          episode->row.episode_id);
    row_batch_free(&rows);
    return ok;
}

static bool load_chunk_of(FrameCursor *cursor, int32_t sim_frame, Error *error)
{
    if (sim_frame >= cursor->range.first && sim_frame < cursor->range.end)
        return true;
    int32_t index =
        MIN(MAX(sim_frame, 0) / EPISODE_CHUNK_FRAMES, episode_chunk_count(cursor->episode) - 1);
    cursor->range = (FrameRange){0};
    if (!episode_read_chunk(cursor->episode, index, &cursor->rows, error))
        return false;
    cursor->range = episode_chunk_range(cursor->episode, index);
    cursor->has_task_rows = false;
    array_for_each (row, &cursor->rows.events)
        cursor->has_task_rows |= event_is_task_row(row);
    return true;
}

bool frame_cursor_seek(FrameCursor *cursor, int32_t sim_frame, FrameView *view, Error *error)
{
    if (!load_chunk_of(cursor, sim_frame, error))
        return false;
    const RowBatch *rows = &cursor->rows;
    size_t frame = ROWS_LOWER_BOUND(&rows->frames, sim_frame);
    if (frame == rows->frames.count || rows->frames.items[frame].sim_frame != sim_frame)
        return error_failed(error, "frame %d of %s is missing", sim_frame,
                            cursor->episode->row.episode_id);
    *view = (FrameView){&rows->frames.items[frame]};

    size_t first = ROWS_LOWER_BOUND(&rows->events, sim_frame), end = first;
    while (end < rows->events.count && rows->events.items[end].sim_frame == sim_frame)
        end++;
    view->events = end > first ? &rows->events.items[first] : NULL;
    for (; end > first && event_is_task_row(&rows->events.items[end - 1]); end--)
        view->task_row_count++;
    view->event_count = end - first;

    size_t capture = ROWS_LOWER_BOUND(&rows->captures, sim_frame);
    if (capture < rows->captures.count && rows->captures.items[capture].sim_frame == sim_frame)
        view->capture = &rows->captures.items[capture];
    return true;
}

bool frame_cursor_task(FrameCursor *cursor, int32_t sim_frame, TaskTexts *texts, Error *error)
{
    if (!load_chunk_of(cursor, sim_frame, error))
        return false;
    const EpisodeRow *row = &cursor->episode->row;
    const ObservationSet *set = &row->spec.observations;
    *texts =
        cursor->has_task_rows ? task_rows_find(&cursor->rows, set, sim_frame) : (TaskTexts){""};
    for (int i = 0; i < set->count; i++)
        if (!texts->observations[i])
            return error_failed(error, "the observation '%s' of %s is missing at frame %d",
                                set->items[i].name, row->episode_id, sim_frame);
    return true;
}

size_t frame_cursor_bytes(const FrameCursor *cursor)
{
    return row_batch_bytes(&cursor->rows);
}

void frame_cursor_free(FrameCursor *cursor)
{
    row_batch_free(&cursor->rows);
    cursor->range = (FrameRange){0};
}
