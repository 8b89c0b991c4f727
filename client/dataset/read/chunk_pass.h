// One pass over the chunks of an episode that may be invalid. It ends soon even if the episode's
// row claims far more frames than there are.
#pragma once

#include "common/store/episode_rows.h"

// Start it as `{episode}`.
typedef struct ChunkPass {
    const Episode *episode;
    RowBatch rows; // of the latest chunk
    bool failed;
    int32_t next_index, empty_chunks;
} ChunkPass;

// Reads the next chunk. Returns false at the end, and also if it has `failed`.
bool chunk_pass_next(ChunkPass *pass, Error *error);

// Frees its rows. Returns false if it has failed.
bool chunk_pass_finish(ChunkPass *pass);
