// The second pass of a WebDataset export: packs the episodes into tar files, and writes those.
#pragma once

#include "client/dataset/export/export_cache.h"
#include "client/dataset/export/sample_format.h"

// Whole episodes of one split and one part.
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

// Those that this process writes, in order of split and then of number. A shard ends with the
// episode that brings it to `shard_samples`.
Shards shards_plan(const ExportPlan *plan, const SampleFormat *format, int64_t shard_samples);
void shards_free(Shards *shards);

// Works on every core, and shows progress. One of the cache and the output may be NULL.
bool shards_write(Shards *shards, const ExportPlan *plan, const SampleFormat *format,
                  const ExportCache *cache, const Output *output, Error *error);
