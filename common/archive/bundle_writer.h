// Writes a bundle as a stream, a chunk at a time. Its bytes depend only on the episodes and their
// order.
#pragma once

#include <jansson.h>

#include "common/archive/match_chunker.h"

typedef struct BundleWriter {
    int descriptor;
    // Set it if episodes with one match_id have the same rows, as in a store. Then a shared match
    // is read once. Either way it is written once.
    bool trusts_match_ids;
    bool (*keep_going)(Error *error); // if set, it is asked after each chunk
    int write_errno;                  // not 0 once a write has failed, after which every call fails
    int64_t bytes;
    size_t episodes;

    int32_t chunks;
    Bytes unwritten;
    AssetSet assets;
    json_t *shared_chunks; // the number of each, by its hash
    json_t *match_numbers; // positions in `matches`, by match_id
    Array(struct WrittenMatch) matches;
} BundleWriter;

// The first few megabytes of an episode's chunks, which is all of a short one. Threads can make
// these side by side. A zeroed one has none.
typedef struct BundleDraft {
    Bytes records;
    int32_t chunks;
    ChunkIndex index; // with the draft's own numbers
    bool has_match;
} BundleDraft;

// Whether the id and the texts of its header would read back. If not, says why.
bool bundle_can_hold(const Episode *episode, Error *error);

// Replaces the draft. This and bundle_writer_add fail if the episode cannot be read, or would not
// read back.
bool bundle_draft_make(BundleDraft *draft, const Episode *episode, Error *error);
void bundle_draft_free(BundleDraft *draft);

// Borrows the descriptor. Free the writer in the end.
BundleWriter bundle_writer_start(int descriptor);
// Writes the draft, which is of this episode or zeroed, and the rest of the episode. If that fails
// and `write_errno` is 0, others may follow, and the bundle is valid without it.
bool bundle_writer_add(BundleWriter *writer, const Episode *episode, const BundleDraft *draft,
                       Error *error);
bool bundle_writer_finish(BundleWriter *writer, Error *error);
void bundle_writer_free(BundleWriter *writer);

// Creates or replaces a file with a bundle of one episode, and gives its size unless `bytes` is
// NULL. Leaves none behind if it fails.
bool bundle_write_alone(const char *path, const Episode *episode, int64_t *bytes, Error *error);
