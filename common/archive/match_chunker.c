#include "common/archive/match_chunker.h"

#include "common/codec/scene_codec.h"
#include "common/store/episode_rows.h"

// A chunk is full at a multiple of this many frames if it has the fewest rows, and at any frame if
// it has the most. Longer chunks compress better, and make a seek slower.
#define CHUNK_STEP_FRAMES 256
#define CHUNK_ROWS_MIN 4096
#define CHUNK_ROWS_MAX 16384

// A keyframe is due once the chunks since the last have this many rows, and this many for each of
// its own.
#define KEYFRAME_SPACING_ROWS 16384
#define KEYFRAME_SPACING_FACTOR 32

MatchChunker match_chunker_start(const Episode *episode)
{
    return (MatchChunker){INT32_MIN, scene_count_actors(bytes_span(&episode->scene)),
                          KEYFRAME_AS_BUILT};
}

void match_chunker_free(MatchChunker *chunker)
{
    keyframe_free(&chunker->keyframe);
}

void match_chunk_free(MatchChunk *chunk)
{
    row_batch_free(&chunk->rows);
    row_batch_free(&chunk->ahead);
}

// Moves the rows before a frame to the end of `to`.
#define MOVE_BEFORE(to, from, frame)                                                   \
    do {                                                                               \
        size_t moved = ROWS_LOWER_BOUND(from, frame), size = sizeof *(from)->items;    \
        if (moved == 0)                                                                \
            break;                                                                     \
        array_reserve(to, moved);                                                      \
        memcpy((to)->items + (to)->count, (from)->items, moved * size);                \
        memmove((from)->items, (from)->items + moved, ((from)->count - moved) * size); \
        (to)->count += moved;                                                          \
        (from)->count -= moved;                                                        \
    } while (0)

static size_t count_before(const RowBatch *rows, int32_t frame)
{
    return ROWS_LOWER_BOUND(&rows->actors, frame) + ROWS_LOWER_BOUND(&rows->actions, frame);
}

static int32_t first_frame_from(const RowBatch *rows, int32_t frame)
{
    size_t actor = ROWS_LOWER_BOUND(&rows->actors, frame);
    size_t action = ROWS_LOWER_BOUND(&rows->actions, frame);
    return MIN(actor < rows->actors.count ? rows->actors.items[actor].world_frame : INT32_MAX,
               action < rows->actions.count ? rows->actions.items[action].world_frame : INT32_MAX);
}

// The frame before which the chunk is full, as far as the rows ahead show, or else INT64_MAX.
static int64_t find_end(const MatchChunk *chunk)
{
    size_t held = row_batch_count(&chunk->rows), count = held;
    int32_t latest = MAX(chunk->rows.actors.count
                             ? chunk->rows.actors.items[chunk->rows.actors.count - 1].world_frame
                             : 0,
                         chunk->rows.actions.count
                             ? chunk->rows.actions.items[chunk->rows.actions.count - 1].world_frame
                             : 0);
    for (int32_t frame = first_frame_from(&chunk->ahead, INT32_MIN);;
         frame = first_frame_from(&chunk->ahead, frame + 1)) {
        int64_t step_end = ((int64_t)latest / CHUNK_STEP_FRAMES + 1) * CHUNK_STEP_FRAMES;
        if (count >= CHUNK_ROWS_MIN && step_end <= MIN(frame, chunk->read_until))
            return step_end;
        if (frame == INT32_MAX)
            return INT64_MAX;
        latest = MAX(frame, 0);
        count = held + count_before(&chunk->ahead, frame + 1);
        if (count >= CHUNK_ROWS_MAX)
            return frame + 1;
    }
}

static void advance(MatchChunker *chunker, MatchChunk *chunk, int32_t end)
{
    Keyframe *keyframe = &chunker->keyframe;
    array_for_each (row, &chunk->rows.actors)
        keyframe_add(keyframe, row, chunker->built_actors);
    keyframe->world_frame = end - 1;
    chunker->next_frame = end;
    chunker->rows_since_keyframe += row_batch_count(&chunk->rows);
    chunk->has_keyframe =
        chunker->rows_since_keyframe >=
        MAX(KEYFRAME_SPACING_ROWS, KEYFRAME_SPACING_FACTOR * keyframe->actors.count);
    if (chunk->has_keyframe)
        chunker->rows_since_keyframe = 0;
}

bool match_chunker_next(MatchChunker *chunker, const Episode *episode, MatchChunk *chunk,
                        Error *error)
{
    if (!chunk->is_full)
        chunk->read_until = chunker->next_frame;
    row_batch_clear(&chunk->rows);
    chunk->has_keyframe = false;
    for (FrameRange left = {chunk->read_until, episode_match_range(episode).end};;) {
        int64_t end = find_end(chunk);
        chunk->is_full = end != INT64_MAX;
        MOVE_BEFORE(&chunk->rows.actors, &chunk->ahead.actors, (int32_t)MIN(end, INT32_MAX));
        MOVE_BEFORE(&chunk->rows.actions, &chunk->ahead.actions, (int32_t)MIN(end, INT32_MAX));
        if (chunk->is_full)
            advance(chunker, chunk, (int32_t)end);
        if (chunk->is_full || left.first >= left.end)
            return true;
        if (!episode_read_match(episode, MATCH_ACTORS | MATCH_ACTIONS, &left, &chunk->ahead, error))
            return false;
        chunk->read_until = left.first;
    }
}
