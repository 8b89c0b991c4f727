// Divides a match's actors and actions into a bundle's chunks and keyframes. Where a chunk ends
// depends only on the rows up to there, so the episodes of a match give the same chunks, but for
// each one's last.
#pragma once

#include "common/archive/record_codec.h"
#include "common/store/episode.h"

// How far a match has been divided: up to the end of a full chunk.
typedef struct MatchChunker {
    int32_t next_frame;
    int32_t built_actors;
    Keyframe keyframe; // of the rows before `next_frame`
    size_t rows_since_keyframe;
} MatchChunker;

typedef struct MatchChunk {
    RowBatch rows;     // in order of frame; empty once there are no more
    bool is_full;      // a longer episode has the same chunk; otherwise it is the last
    bool has_keyframe; // the chunker's is due after it
    RowBatch ahead;    // what has been read beyond `rows`, which ends at `read_until`
    int32_t read_until;
} MatchChunk;

MatchChunker match_chunker_start(const Episode *episode);
void match_chunker_free(MatchChunker *chunker);

// Replaces the chunk, which starts zeroed, with the next. Only a full chunk moves the chunker on.
bool match_chunker_next(MatchChunker *chunker, const Episode *episode, MatchChunk *chunk,
                        Error *error);
void match_chunk_free(MatchChunk *chunk);
