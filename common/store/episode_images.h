// Changes which images an episode in memory has. Neither its files nor its store are touched.
#pragma once

#include <stdio.h>

#include "common/store/episode.h"

// New capture rows for an episode of any length. All but the latest few thousand are in a temporary
// file. A zeroed one is empty.
typedef struct CaptureLog {
    FILE *file;
    size_t rows_in_file;
    Array(CaptureRow) latest;
    int32_t frames, dropped;
    int64_t image_bytes;
} CaptureLog;

// In order of frame.
bool capture_log_add(CaptureLog *log, const CaptureRow *capture, Error *error);
// Appends those in the range to the batch's captures.
bool capture_log_read(const CaptureLog *log, FrameRange range, RowBatch *rows, Error *error);
void capture_log_free(CaptureLog *log);

// Makes the log's rows the episode's captures, at these settings, and sets its totals to match. It
// takes over the log, and leaves it empty. No other thread may be reading the episode.
void episode_replace_images(Episode *episode, CaptureLog *log, CaptureSettings settings);

// Makes it an episode without images.
void episode_forget_images(Episode *episode);
