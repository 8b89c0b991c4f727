// A folder of clean videos by split, with labels, an index and a dataset card
// (docs/reference/exports.md).
#pragma once

#include "client/dataset/export/export_cache.h"
#include "client/dataset/export/sample_format.h"

#define VIDEO_CRF_DEFAULT 18
#define VIDEO_CRF_MAX 51

typedef struct VideoFormat {
    SampleFormat samples;
    int64_t crf;
} VideoFormat;

// Fails if ffmpeg is missing, or if a video cannot hold what the format asks for.
bool video_dataset_check(const VideoFormat *format, Error *error);

// Encodes each episode that the cache lacks, and fills the output's draft. Returns what it wrote as
// dataset.json. The plan starts zeroed, and must
// be freed in any case. For one part the output is NULL, and the result is sample_format_part_json.
json_t *video_dataset_export(ExportPlan *plan, const Source *source, const TrainingOptions *options,
                             VideoFormat format, const ExportCache *cache, const Output *output,
                             Error *error);
