#include "client/dataset/read/kept_chunks.h"

#include "common/base/text.h"
#include "common/store/episode_rows.h"

#define KEPT_MAX_BYTES (1024 * 1024)

typedef struct KeptSource {
    WrappingSource base;
    KeptChunks kept;
} KeptSource;

static void forget_chunks(KeptChunks *kept)
{
    array_for_each (rows, &kept->chunks)
        row_batch_free(rows);
    array_free(&kept->chunks);
}

void kept_chunks_offer(KeptChunks *kept, RowBatch *rows)
{
    if (kept->bytes <= KEPT_MAX_BYTES)
        kept->bytes += sizeof *rows + row_batch_bytes(rows);
    if (kept->bytes > KEPT_MAX_BYTES) {
        forget_chunks(kept);
        return;
    }
    array_push(&kept->chunks, *rows);
    *rows = (RowBatch){0};
}

static void copy_rows(const RowBatch *from, RowBatch *to)
{
    array_for_each (frame, &from->frames)
        array_push(&to->frames, *frame);
    array_for_each (event, &from->events) {
        array_push(&to->events, *event);
        to->events.items[to->events.count - 1].data = text_duplicate(event->data);
    }
    array_for_each (capture, &from->captures)
        array_push(&to->captures, *capture);
}

static bool read_chunk(RowSource *base, int32_t index, FrameRange range, RowBatch *rows,
                       Error *error)
{
    const KeptSource *source = (KeptSource *)base;
    if ((size_t)index >= source->kept.chunks.count)
        return source->base.inner->ops->read_chunk(source->base.inner, index, range, rows, error);
    copy_rows(&source->kept.chunks.items[index], rows);
    return true;
}

static void close_source(RowSource *base)
{
    KeptSource *source = (KeptSource *)base;
    source->base.inner->ops->close(source->base.inner);
    forget_chunks(&source->kept);
    free(source);
}

static size_t held_bytes(RowSource *base)
{
    const KeptSource *source = (KeptSource *)base;
    return source->kept.bytes + row_source_bytes(source->base.inner);
}

void kept_chunks_attach(KeptChunks *kept, Episode *episode)
{
    static const RowSourceOps OPS = {read_chunk, wrapping_source_read_match,
                                     wrapping_source_read_keyframe, close_source, held_bytes};
    if (kept->chunks.count == 0)
        return;
    KeptSource *source = memory_new(1, sizeof *source);
    *source = (KeptSource){{{&OPS}, episode->source}, *kept};
    *kept = (KeptChunks){0};
    episode->source = &source->base.source;
}

void kept_chunks_read(Episode *episode)
{
    if (!episode->source || (size_t)episode->row.frame_count * sizeof(FrameRow) > KEPT_MAX_BYTES)
        return;
    KeptChunks kept = {0};
    RowBatch rows = {0};
    for (int32_t i = 0; i < episode_chunk_count(episode) && kept.bytes <= KEPT_MAX_BYTES &&
                        episode_read_chunk(episode, i, &rows, &(Error){0});
         i++)
        kept_chunks_offer(&kept, &rows);
    row_batch_free(&rows);
    kept_chunks_attach(&kept, episode);
}
