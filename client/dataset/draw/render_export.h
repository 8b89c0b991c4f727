// An episode drawn anew into a folder: a PNG for each image and sensor, and render.json, which says
// what the pixels mean (docs/images.md).
#pragma once

#include "client/dataset/draw/frame_images.h"

typedef struct RenderExportTotals {
    int64_t images; // of each sensor
    int64_t bytes;  // of all PNG files
} RenderExportTotals;

// The episode has passed check_rows. The folder appears whole or not at all.
bool render_export_write(const LoadedEpisode *loaded, CaptureSettings settings, SensorSet sensors,
                         const char *folder, RenderExportTotals *totals, Error *error);
