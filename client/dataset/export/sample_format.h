// What the samples of an export hold. Shards and videos settle it by the same rules.
#pragma once

#include "client/dataset/export/export_plan.h"
#include "common/model/camera_rig.h"

#define SAMPLE_SCHEMA_VERSION 2

typedef struct SampleFormat {
    CaptureSettings images;
    SensorSet sensors;
    CameraRig rig;
    // For shards alone.
    bool with_segment_names;    // as an object, beside the text `label_names`
    bool unknown_reward_is_nan; // and not null
} SampleFormat;

// Scans and finishes the plan, which starts zeroed and must be freed in any case. Each episode that
// it then uses gives a sample. A size or stride of zero in the format becomes the recorded one, or
// the usual one if the episodes differ or have no images.
bool sample_format_plan(SampleFormat *format, ExportPlan *plan, const Source *source,
                        const TrainingOptions *options, Error *error);

// Of all that decides the samples of those episodes. `variant` names the caller's own settings.
Sha256Text sample_format_digest(const SampleFormat *format, const char *variant,
                                const PlanEntry *const *entries, size_t count);

typedef struct SampleCounts {
    int64_t by_split[SPLIT_COUNT];
    int64_t drawn; // from the stored states
} SampleCounts;

// The keys of dataset.json that these exports share.
json_t *sample_format_dataset_json(const SampleFormat *format, const ExportPlan *plan,
                                   const char *dataset_type, const SampleCounts *counts);
// The `episode_count`, `sample_count` and `images` of what this process is to write.
json_t *sample_format_totals_json(const SampleFormat *format, const ExportPlan *plan);
// What the export of one part reports: those, with `part` and `parts`.
json_t *sample_format_part_json(const SampleFormat *format, const ExportPlan *plan);
