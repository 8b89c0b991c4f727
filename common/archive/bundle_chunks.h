// The actors' changes and the actions of a shared match, split into chunks at fixed world frames.
// Its episodes then give the same chunks, which a bundle keeps once, under their hashes.
#pragma once

#include "common/base/error.h"
#include "common/store/episode.h"

typedef struct BundleChunk {
    Sha256Text hash;
    Bytes bytes;
} BundleChunk;

typedef Array(BundleChunk) BundleChunks;

// In order of frame. There are none unless the episode is of a shared match.
BundleChunks bundle_chunks_split(const Episode *episode);
void bundle_chunks_free(BundleChunks *chunks);

// Appends a chunk's rows to the episode's. The bytes may come from anyone.
bool bundle_chunk_append_rows(Episode *episode, Span bytes, Error *error);
