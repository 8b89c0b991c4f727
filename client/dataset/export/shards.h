// The second pass of a WebDataset export: packs the episodes into tar files, and writes those.
#pragma once

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/export/export_plan.h"
#include "client/util/atomic_output.h"

typedef struct ShardFormat {
    CaptureSettings images;
    SensorSet sensors;
    CameraRig rig;
    int64_t shard_samples; // a shard ends with the episode that brings it to this many
} ShardFormat;

// Whole episodes of one split.
typedef struct Shard {
    char name[40];
    Split split;
    Array(const PlanEntry *) entries;
    int64_t samples;

    // Once it is written.
    int64_t samples_drawn, size_bytes;
    Sha256Text sha256;
} Shard;

typedef Array(Shard) Shards;

// The plan is finished, and each episode that it uses gives a sample. The shards come in order of
// split, and then of number.
Shards shards_plan(const ExportPlan *plan, const ShardFormat *format);
void shards_free(Shards *shards);

// Works on every core, and shows progress.
bool shards_write(Shards *shards, const ExportPlan *plan, const ShardFormat *format,
                  const Output *output, Error *error);
