// The training index: a line for each pair of consecutive frames (docs/reference/exports.md).
#pragma once

#include "client/dataset/export/export_plan.h"
#include "client/util/atomic_output.h"

// Writes the index into the output's draft, and returns what it wrote as dataset.json. With no
// output it writes nothing, and gives the same counts and hashes without `source_episodes_root`.
json_t *transitions_export(const Source *source, const TrainingOptions *options,
                           const Output *output, Error *error);

// The same, for a caller that wants to know what was left out. The plan starts zeroed, and must be
// freed in any case.
json_t *transitions_export_with_plan(ExportPlan *plan, const Source *source,
                                     const TrainingOptions *options, const Output *output,
                                     Error *error);
