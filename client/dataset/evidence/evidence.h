// The evidence export, a small folder that is fit to publish: the report, one episode, its video,
// the dataset's summary and their hashes, with no local path, player's name, tag or settings
// (docs/reference/reports.md).
#pragma once

#include "client/dataset/draw/frame_choice.h"
#include "client/dataset/read/source.h"
#include "client/util/atomic_output.h"

typedef struct EvidenceOptions {
    const char *where;   // that chose the source's episodes, or NULL
    const char *episode; // the sample's id or "last"; NULL to have one chosen
    FrameChoice frames;  // of the sample, for its video and images
    bool no_video;
} EvidenceOptions;

// Writes into the output's draft, and returns `episodes`, `sample_episode_id`, `video`, `files`,
// `bytes` and `source_sha256`. It fails if the source has any error, because evidence must be true.
json_t *evidence_export(const Source *source, const EvidenceOptions *options, const Output *output,
                        Error *error);
