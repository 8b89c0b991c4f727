// An episode drawn anew into a folder: a PNG for each image and sensor, and render.json, which says
// what the pixels mean (docs/images.md).
#pragma once

#include "client/dataset/draw/projector.h"

typedef struct RenderingTotals {
    int64_t images; // of each sensor
    int64_t bytes;  // of all PNG files
} RenderingTotals;

// The episode has passed check_rows. The folder appears whole or not at all.
bool rendering_write(const Reading *reading, CaptureSettings settings, SensorSet sensors,
                     const char *folder, RenderingTotals *totals, Error *error);
