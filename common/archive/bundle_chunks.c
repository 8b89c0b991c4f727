#include "common/archive/bundle_chunks.h"

#include "common/archive/episode_codec.h"

// An episode that ends within a chunk has a shorter one of its own, so longer chunks repeat more.
#define CHUNK_FRAMES 128

static int order(int32_t a, int32_t b, int32_t then_a, int32_t then_b)
{
    return a != b ? (a > b) - (a < b) : (then_a > then_b) - (then_a < then_b);
}

// A column holds changes from the row before, which are small only within one actor or pawn. So a
// chunk is in order of owner, and an episode in order of frame.
#define DEFINE_ORDER(name, Row, first, second)                  \
    static int name(const void *left, const void *right)        \
    {                                                           \
        const Row *a = left, *b = right;                        \
        return order(a->first, b->first, a->second, b->second); \
    }

DEFINE_ORDER(actors_by_owner, ActorRow, change.id, world_frame)
DEFINE_ORDER(actors_by_frame, ActorRow, world_frame, change.id)
DEFINE_ORDER(actions_by_owner, ActionRow, pawn, world_frame)
DEFINE_ORDER(actions_by_frame, ActionRow, world_frame, pawn)

#define SORT(rows, compare) \
    ((rows).count ? qsort((rows).items, (rows).count, sizeof *(rows).items, compare) : (void)0)

// Copies the rows before a frame to `to`, and moves `next` past them.
#define TAKE_UNTIL(to, from, next, frame)                                     \
    while ((next) < (from).count && (from).items[next].world_frame < (frame)) \
    array_push(&(to), (from).items[(next)++])

BundleChunks bundle_chunks_split(const Episode *episode)
{
    const RowBatch *rows = &episode->rows;
    BundleChunks chunks = {0};
    size_t actor = 0, action = 0;
    while (rows->actions.count > 0 &&
           (actor < rows->actors.count || action < rows->actions.count)) {
        int64_t start =
            MIN(actor < rows->actors.count ? rows->actors.items[actor].world_frame : INT32_MAX,
                action < rows->actions.count ? rows->actions.items[action].world_frame : INT32_MAX);
        int64_t end = (start / CHUNK_FRAMES + 1) * CHUNK_FRAMES;
        Episode part = {.row.spec.camera = {CAMERA_FOV_DEFAULT_DEG}};
        TAKE_UNTIL(part.rows.actors, rows->actors, actor, end);
        TAKE_UNTIL(part.rows.actions, rows->actions, action, end);
        SORT(part.rows.actors, actors_by_owner);
        SORT(part.rows.actions, actions_by_owner);
        BundleChunk chunk = {0};
        episode_encode(&chunk.bytes, &part);
        chunk.hash = sha256_of(bytes_span(&chunk.bytes));
        array_push(&chunks, chunk);
        episode_free(&part);
    }
    return chunks;
}

void bundle_chunks_free(BundleChunks *chunks)
{
    array_for_each (chunk, chunks)
        array_free(&chunk->bytes);
    array_free(chunks);
}

bool bundle_chunk_append_rows(Episode *episode, Span bytes, Error *error)
{
    RowBatch *rows = &episode->rows;
    Episode part;
    bool ok = episode_decode(bytes, &part, error);
    size_t size = (rows->actors.count + part.rows.actors.count) * sizeof(ActorRow) +
                  (rows->actions.count + part.rows.actions.count) * sizeof(ActionRow);
    ok = ok && (size <= EPISODE_MAX_BYTES ||
                error_input(error, "its rows take more than %zu MiB", EPISODE_MAX_BYTES >> 20));
    if (ok) {
        SORT(part.rows.actors, actors_by_frame);
        SORT(part.rows.actions, actions_by_frame);
        array_for_each (row, &part.rows.actors)
            array_push(&rows->actors, *row);
        array_for_each (row, &part.rows.actions)
            array_push(&rows->actions, *row);
    }
    episode_free(&part);
    return ok;
}
