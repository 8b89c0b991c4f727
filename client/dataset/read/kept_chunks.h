// Keeps the rows that a pass over a short episode has read, so that later passes do not read them
// from the file again.
#pragma once

#include "common/store/episode.h"

// A zeroed one is empty.
typedef struct KeptChunks {
    Array(RowBatch) chunks; // from the first on
    size_t bytes;           // of all that were offered
} KeptChunks;

// Takes over the next chunk's rows, and leaves the batch zeroed. Once they have come to more than
// 1 MiB, it keeps none and leaves the batch as it is.
void kept_chunks_offer(KeptChunks *kept, RowBatch *rows);

// Wraps the episode's source in one that gives the kept chunks, if there are any, and owns them.
void kept_chunks_attach(KeptChunks *kept, Episode *episode);

// Does both for a reader that makes several passes, if the episode is short. A chunk that cannot be
// read is left to fail when it is asked for.
void kept_chunks_read(Episode *episode);
