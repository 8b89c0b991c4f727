// Tar shards by split, as the `webdataset` and `datasets` Python packages read them
// (docs/reference/exports.md).
#pragma once

#include "client/dataset/export/export_cache.h"
#include "client/dataset/export/sample_format.h"

#define SHARD_SAMPLES_DEFAULT 2000

typedef struct ShardFormat {
    SampleFormat samples;
    int64_t shard_samples; // a shard ends with the episode that brings it to this many
} ShardFormat;

// Writes the shards into the output's draft, and returns what it wrote as dataset.json. The plan
// starts zeroed, and must be freed in any case. The cache may be NULL. For one part the output is
// NULL instead, and the result is sample_format_part_json.
json_t *webdataset_export(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                          ShardFormat format, const ExportCache *cache, const Output *output,
                          Error *error);
