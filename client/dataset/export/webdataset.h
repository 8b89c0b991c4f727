// Tar shards by split, as the `webdataset` Python package reads them (docs/training.md).
#pragma once

#include "client/dataset/export/shards.h"

#define SHARD_SAMPLES_DEFAULT 2000

// Writes the shards into the output's draft, and returns what it wrote as dataset.json. A size or
// stride of zero means the recorded one, or the usual one if the episodes differ or have no images.
// The plan starts zeroed, and must be freed in any case.
json_t *webdataset_export(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                          ShardFormat format, const Output *output, Error *error);
