// The JSON member of each sample in a shard: the state at an image, and all that happened from
// there to the next image (docs/training.md).
#pragma once

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/split/split.h"
#include "common/store/episode_rows.h"

#define SAMPLE_SCHEMA_VERSION 1
#define SAMPLE_LIST_COUNT 9

typedef struct SampleText {
    FrameCursor frames;
    SensorSet sensors;
    const CameraRig *rig;
    Bytes text;
    // The text begins with the episode's identity, and then with the labels' names. All samples
    // before the frame `names_end` share both.
    size_t identity_size, shared_size;
    int32_t names_end;
    Bytes lists[SAMPLE_LIST_COUNT], events, cameras; // the items of one sample
} SampleText;

// Borrows the rig and the episode, which is valid and complete. Free the text in any case.
bool sample_text_start(SampleText *samples, const Episode *episode, Split split, SensorSet sensors,
                       const CameraRig *rig, Error *error);
// Keeps the picture's pose and intrinsics for the next sample.
void sample_text_add_camera(SampleText *samples, const FrameImage *picture);
// Replaces the text with that of the sample from the picture to the outcome.
bool sample_text_format(SampleText *samples, const FrameImage *picture, int32_t outcome_frame,
                        Error *error);
void sample_text_free(SampleText *samples);
