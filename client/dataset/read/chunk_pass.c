#include "client/dataset/read/chunk_pass.h"

// A valid episode has none. Frames beyond so large a gap are not looked for.
#define EMPTY_CHUNKS_MAX 1024

bool chunk_pass_next(ChunkPass *pass, Error *error)
{
    if (pass->failed || pass->next_index == episode_chunk_count(pass->episode) ||
        pass->empty_chunks == EMPTY_CHUNKS_MAX)
        return false;
    pass->failed = !episode_read_chunk(pass->episode, pass->next_index++, &pass->rows, error);
    pass->empty_chunks += pass->rows.frames.count == 0;
    return !pass->failed;
}

bool chunk_pass_finish(ChunkPass *pass)
{
    row_batch_free(&pass->rows);
    return !pass->failed;
}
