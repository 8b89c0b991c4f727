// One episode of a video export: a video for each camera and sensor, and a line of labels for each
// of their frames.
#pragma once

#include "client/dataset/export/export_cache.h"
#include "client/dataset/export/samples.h"

#define LABELS_SUFFIX ".jsonl"

// Fails if the format has a size or a sensor that these files cannot hold. A size of zero passes.
bool episode_video_check(const SampleFormat *format, Error *error);

typedef struct VideoSuffix {
    char text[sizeof(SensorKey) + 8];
} VideoSuffix;

// What follows the episode's id in a video's name, such as ".mp4" or ".left.depth.mkv". It is empty
// for a sensor that goes into the labels.
VideoSuffix episode_video_suffix(const CameraMount *mount, Sensor sensor);

typedef struct EpisodeVideo {
    const ExportPlan *plan;
    const SampleFormat *format;
    int crf;
    SampleProgress *progress;
    const PlanEntry *entry;
} EpisodeVideo;

// Its context is an EpisodeVideo. The record is the episode's line of the index.
ItemWriter episode_video_write;
