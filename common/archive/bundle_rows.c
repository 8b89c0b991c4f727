#include "common/archive/bundle_rows.h"

#include "common/archive/column_codec.h"
#include "common/base/map.h"
#include "common/store/episode_rows.h"

typedef struct BundleRows {
    RowSource source;
    Bundle *bundle;
    ChunkIndex index;
} BundleRows;

// For rows that begin with their frame.
static bool is_ordered(RowSpan rows, FrameRange range)
{
    int32_t previous = range.first;
    for (size_t i = 0; i < rows.count; i++) {
        int32_t frame = *(const int32_t *)(void *)((char *)rows.items + i * rows.row_size);
        if (frame < previous || frame >= range.end)
            return false;
        previous = frame;
    }
    return true;
}

bool bundle_rows_check_order(const RowBatch *rows, FrameRange range, Error *error)
{
    return (is_ordered(ROW_SPAN(rows->frames), range) &&
            is_ordered(ROW_SPAN(rows->events), range) &&
            is_ordered(ROW_SPAN(rows->captures), range) &&
            is_ordered(ROW_SPAN(rows->actors), range) &&
            is_ordered(ROW_SPAN(rows->actions), range)) ||
           error_input(error, "its rows are not in order of frame");
}

// Chunks

typedef enum ChunkKind {
    CHUNK_OF_FRAMES,
    CHUNK_OF_MATCH,
    CHUNK_KEYFRAME,
} ChunkKind;

typedef struct ChunkRequest {
    ChunkKind kind;
    const ChunkRow *row;
    FrameRange range; // that its rows must lie in
    MatchTables skipped;
} ChunkRequest;

static bool check_keyframe(const ActorRows *actors, FrameRange range, Error *error)
{
    array_for_each (row, actors)
        if (row->world_frame >= range.end ||
            (row > actors->items && row[-1].change.id >= row->change.id))
            return error_input(error, "its keyframe has an actor twice, or from a later frame");
    return true;
}

static bool check_chunk(const ChunkRequest *request, RecordTables *tables, Error *error)
{
    RowBatch *rows = &tables->rows;
    size_t expected = request->kind == CHUNK_OF_FRAMES
                          ? rows->frames.count + rows->events.count + rows->captures.count
                      : request->kind == CHUNK_OF_MATCH ? rows->actors.count + rows->actions.count
                                                        : rows->actors.count;
    if (row_batch_count(rows) != expected || tables->scene.count > 0)
        return error_input(error, "it has a table that does not belong in it");
    if (request->kind == CHUNK_KEYFRAME)
        return check_keyframe(&rows->actors, request->range, error);
    match_rows_sort_by_frame(rows);
    return bundle_rows_check_order(rows, request->range, error);
}

// Decodes into the caller's empty arrays, and leaves them empty if it fails.
static bool read_rows(const BundleRows *own, ChunkRequest request, RowBatch *rows, Error *error)
{
    RecordPlace place = own->bundle->chunks.items[request.row->chunk];
    RecordTables tables = {.rows = *rows};
    Bytes plain = {0};
    bool ok = bundle_unpack(own->bundle, place, &plain, error) &&
              record_decode(bytes_span(&plain), request.skipped, &tables, error) &&
              check_chunk(&request, &tables, error);
    if (!ok)
        row_batch_clear(&tables.rows);
    *rows = tables.rows;
    tables.rows = (RowBatch){0};
    record_tables_free(&tables);
    array_free(&plain);
    return ok || bundle_record_failed(own->bundle, place, error);
}

// The source

static bool read_chunk(RowSource *source, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    const BundleRows *own = (BundleRows *)source;
    // A folder's manifest may claim more frames than its archive has.
    return (size_t)index >= own->index.frames.count ||
           read_rows(own, (ChunkRequest){CHUNK_OF_FRAMES, &own->index.frames.items[index], range},
                     rows, error);
}

// How many of the chunks begin at or before the frame.
static size_t count_up_to(const ChunkRows *chunks, int32_t frame)
{
    return frame == INT32_MAX ? chunks->count : ROWS_LOWER_BOUND(chunks, frame + 1);
}

#define KEEP_RANGE(rows, range)                                                                   \
    do {                                                                                          \
        size_t first = ROWS_LOWER_BOUND(rows, (range).first);                                     \
        (rows)->count = ROWS_LOWER_BOUND(rows, (range).end) - first;                              \
        if (first > 0)                                                                            \
            memmove((rows)->items, (rows)->items + first, (rows)->count * sizeof *(rows)->items); \
    } while (0)

static bool read_match(RowSource *source, MatchTables tables, FrameRange *range, RowBatch *rows,
                       Error *error)
{
    const BundleRows *own = (BundleRows *)source;
    const ChunkRows *chunks = &own->index.match;
    size_t next = MAX(count_up_to(chunks, range->first), 1);
    if (chunks->count == 0 || chunks->items[next - 1].first_frame >= range->end)
        return true;
    ChunkRequest request = {
        CHUNK_OF_MATCH,
        &chunks->items[next - 1],
        {chunks->items[next - 1].first_frame,
         next < chunks->count ? chunks->items[next].first_frame : INT32_MAX},
        ~tables & (MATCH_ACTORS | MATCH_ACTIONS),
    };
    if (!read_rows(own, request, rows, error))
        return false;
    range->end = MIN(range->end, request.range.end);
    KEEP_RANGE(&rows->actors, *range);
    KEEP_RANGE(&rows->actions, *range);
    return true;
}

static bool read_keyframe(RowSource *source, int32_t world_frame, Keyframe *keyframe, Error *error)
{
    const BundleRows *own = (BundleRows *)source;
    size_t count = count_up_to(&own->index.keyframes, world_frame);
    if (count == 0)
        return true;
    const ChunkRow *row = &own->index.keyframes.items[count - 1];
    RowBatch rows = {.actors = keyframe->actors};
    bool ok = read_rows(own, (ChunkRequest){CHUNK_KEYFRAME, row, {INT32_MIN, row->first_frame + 1}},
                        &rows, error);
    *keyframe = (Keyframe){ok ? row->first_frame : -1, rows.actors};
    rows.actors = (ActorRows){0};
    row_batch_free(&rows);
    return ok;
}

static void close_source(RowSource *source)
{
    BundleRows *own = (BundleRows *)source;
    bundle_close(own->bundle);
    chunk_index_free(&own->index);
    free(own);
}

static size_t held_bytes(RowSource *source)
{
    const ChunkIndex *index = &((BundleRows *)source)->index;
    return ARRAY_BYTES(&index->frames) + ARRAY_BYTES(&index->match) +
           ARRAY_BYTES(&index->keyframes);
}

// No chunk may come twice, so the work of reading an episode is bounded by the file's size.
static bool names_chunks_once(const Bundle *bundle, const ChunkRows *chunks, Map *named)
{
    array_for_each (row, chunks) {
        if (row->chunk < 0 || (size_t)row->chunk >= bundle->chunks.count ||
            row->first_frame == INT32_MAX ||
            (row > chunks->items && row[-1].first_frame >= row->first_frame) ||
            map_get(named, (uint64_t)row->chunk))
            return false;
        map_put(named, (uint64_t)row->chunk, row);
    }
    return true;
}

static bool check_header(const Bundle *bundle, const RecordTables *header, Error *error)
{
    const ChunkIndex *index = &header->index;
    if (index->frames.count != (size_t)episode_chunk_count(&(Episode){*header->episode}))
        return error_input(error, "it has %d frames, and %zu chunks of %d",
                           header->episode->frame_count, index->frames.count, EPISODE_CHUNK_FRAMES);
    if (row_batch_count(&header->rows) != header->rows.influences.count)
        return error_input(error, "it has rows both in chunks and outside them");
    Map named = {0};
    bool ok = names_chunks_once(bundle, &index->frames, &named) &&
              names_chunks_once(bundle, &index->match, &named);
    map_free(&named);
    // Keyframes are read one at a time, and two may be alike.
    array_for_each (row, &index->keyframes)
        ok = ok && row->chunk >= 0 && (size_t)row->chunk < bundle->chunks.count &&
             row->first_frame < INT32_MAX &&
             (row == index->keyframes.items || row[-1].first_frame < row->first_frame);
    return ok || error_input(error, "it names a chunk that is missing, out of order or repeated");
}

RowSource *bundle_rows_open(Bundle *bundle, RecordTables *header, Error *error)
{
    static const RowSourceOps OPS = {read_chunk, read_match, read_keyframe, close_source,
                                     held_bytes};
    if (!check_header(bundle, header, error))
        return NULL;
    BundleRows *own = memory_new(1, sizeof *own);
    *own = (BundleRows){{&OPS}, bundle, header->index};
    header->index = (ChunkIndex){0};
    atomic_fetch_add(&bundle->references, 1);
    return &own->source;
}
