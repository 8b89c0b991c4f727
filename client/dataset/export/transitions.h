// The training index: a line for each pair of consecutive frames (docs/training.md).
#pragma once

#include "client/dataset/export/training_options.h"
#include "client/dataset/read/source.h"
#include "client/work/output.h"

// Writes the index into the output's draft, and returns what it wrote as dataset.json. With no
// output it writes nothing, and gives the same counts and hashes without `source_episodes_root`.
json_t *transitions_export(const Source *source, const TrainingOptions *options,
                           const Output *output, Error *error);
