// The JSON of a sample: the state at an image, and all that happened from there to the next image
// (docs/reference/exports.md). Loaders infer types from the first few samples, so a value must show
// its type in every sample. What may be an empty list, or an object with other keys, goes as JSON
// text.
#pragma once

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/export/sample_format.h"
#include "common/store/episode_rows.h"

#define SAMPLE_LIST_COUNT 9

typedef struct SampleText {
    FrameCursor frames;
    const SampleFormat *format;
    Bytes text;
    // The text begins with the episode's identity, and then with the labels' names. All samples
    // before the frame `names_end` share both.
    size_t identity_size, shared_size;
    int32_t names_end;
    Bytes lists[SAMPLE_LIST_COUNT], events; // the items of one sample
    Bytes members; // further ones for the next sample, each written as `,"key":value`
} SampleText;

// Borrows the format and the episode, which is valid and complete. Free the text in any case.
bool sample_text_start(SampleText *samples, const Episode *episode, Split split,
                       const SampleFormat *format, Error *error);
// Keeps the picture's pose and intrinsics for the next sample.
void sample_text_add_camera(SampleText *samples, const FrameImage *picture);
// Replaces the text with that of the sample from the picture to the outcome.
bool sample_text_format(SampleText *samples, const FrameImage *picture, int32_t outcome_frame,
                        Error *error);
void sample_text_free(SampleText *samples);
