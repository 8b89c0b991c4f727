#include "common/store/row_source.h"

#include "common/base/text.h"

typedef struct MemorySource {
    RowSource source;
    RowBatch rows;
} MemorySource;

#define COPY_RANGE(to, from, range)                        \
    for (size_t i = ROWS_LOWER_BOUND(from, (range).first), \
                end = ROWS_LOWER_BOUND(from, (range).end); \
         i < end; i++)                                     \
    array_push(to, (from)->items[i])

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    (void)index, (void)error;
    const RowBatch *all = &((MemorySource *)source)->rows;
    COPY_RANGE(&rows->frames, &all->frames, range);
    COPY_RANGE(&rows->events, &all->events, range);
    COPY_RANGE(&rows->captures, &all->captures, range);
    array_for_each (event, &rows->events)
        event->data = text_duplicate(event->data);
    return true;
}

#define LIMIT_RANGE(range, rows)                                                      \
    do {                                                                              \
        size_t last = ROWS_LOWER_BOUND(rows, (range)->first) + MATCH_CHUNK_ROWS - 1;  \
        if (last < (rows)->count && (rows)->items[last].world_frame < (range)->end && \
            (rows)->items[last].world_frame >= (range)->first)                        \
            (range)->end = (rows)->items[last].world_frame + 1;                       \
    } while (0)

static bool read_match(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    (void)error;
    const RowBatch *all = &((MemorySource *)source)->rows;
    if (tables & MATCH_ACTORS)
        LIMIT_RANGE(range, &all->actors);
    if (tables & MATCH_ACTIONS) {
        LIMIT_RANGE(range, &all->actions);
        COPY_RANGE(&rows->actions, &all->actions, *range);
    }
    if (tables & MATCH_ACTORS)
        COPY_RANGE(&rows->actors, &all->actors, *range);
    return true;
}

static void close_source(RowSource *source)
{
    row_batch_free(&((MemorySource *)source)->rows);
    free(source);
}

static size_t held_bytes(RowSource *source)
{
    return row_batch_bytes(&((MemorySource *)source)->rows);
}

size_t row_source_bytes(RowSource *source)
{
    return sizeof(EpisodeRow) + (source->ops->held_bytes ? source->ops->held_bytes(source) : 0);
}

RowSource *row_source_in_memory(RowBatch *rows)
{
    static const RowSourceOps OPS = {read_chunk, read_match, NULL, close_source, held_bytes};
    MemorySource *memory = memory_new(1, sizeof *memory);
    *memory = (MemorySource){{&OPS}, *rows};
    *rows = (RowBatch){.influences = rows->influences};
    memory->rows.influences = (InfluenceRows){0};
    return &memory->source;
}

bool wrapping_source_read_match(RowSource *source, MatchTables tables, FrameRange *range,
                                RowBatch *rows, Error *error)
{
    RowSource *inner = ((WrappingSource *)source)->inner;
    return inner->ops->read_match(inner, tables, range, rows, error);
}

bool wrapping_source_read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe,
                                   Error *error)
{
    RowSource *inner = ((WrappingSource *)source)->inner;
    return !inner->ops->read_keyframe ||
           inner->ops->read_keyframe(inner, world_frame, keyframe, error);
}
