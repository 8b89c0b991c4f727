// An episode drawn anew into a folder: a PNG for each image and sensor, and render.json, which says
// what the pixels mean (docs/images.md).
#pragma once

#include "client/dataset/draw/frame_images.h"

typedef struct RenderExportTotals {
    int64_t images; // of each sensor
    int64_t bytes;  // of all PNG files
} RenderExportTotals;

// Draws the frames of the range that are multiples of `every`, and fails if there are none. Their
// rows have been checked. The folder appears whole or not at all.
bool render_export_write(const LoadedEpisode *loaded, FrameRange range, CaptureSettings settings,
                         SensorSet sensors, const char *folder, RenderExportTotals *totals,
                         Error *error);
