// The second pass of an export of samples: gives an episode's pictures and JSON, in order.
#pragma once

#include <pthread.h>

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/export/sample_format.h"

// A progress bar that several threads advance.
typedef struct SampleProgress {
    pthread_mutex_t mutex; // guards the rest
    Progress bar;
    int64_t done, skipped;
} SampleProgress;

// Of the samples that this process writes. End with progress_erase on its bar.
SampleProgress sample_progress_start(const ExportPlan *plan, const SampleFormat *format,
                                     const char *unit);
// Counts samples that an earlier run wrote.
void sample_progress_skip(SampleProgress *progress, int64_t samples);

typedef struct Sample {
    const EpisodeRow *row;
    int32_t observed_frame;
    int64_t index;  // in its episode
    bool after_gap; // it does not begin where the one before it ended
} Sample;

// Its functions are called one at a time, on any thread.
typedef struct SampleWriter {
    const ExportPlan *plan;
    const SampleFormat *format;
    SampleProgress *progress;
    bool omit_files; // it wants only the pixels

    void *context;
    // For each camera in turn. It may append members of the sample's JSON, as `,"key":value`.
    bool (*add_picture)(void *context, const Sample *sample, const FrameImage *picture,
                        Bytes *members, Error *error);
    // Then the JSON, as one line.
    bool (*add_text)(void *context, const Sample *sample, Span text, Error *error);

    int64_t samples_drawn; // from the stored states, so far
} SampleWriter;

// Works on the idle cores.
bool samples_write(SampleWriter *writer, const PlanEntry *entry, Error *error);
