// The actors' changes and the actions of a shared match, cut at fixed world frames. Its episodes
// then give the same pieces, which a bundle keeps once, under their hashes.
#pragma once

#include "common/base/error.h"
#include "common/store/episode.h"

typedef struct BundleChunk {
    Sha256Text hash;
    Bytes bytes;
} BundleChunk;

typedef Array(BundleChunk) BundleChunks;

// In order of frame. There are none unless the episode is of a shared match.
BundleChunks pieces_cut(const Episode *episode);
void pieces_free(BundleChunks *pieces);

// Appends a piece's rows to the episode's. The bytes may come from anyone.
bool pieces_join(Episode *episode, Span bytes, Error *error);
