// An episode drawn anew into a folder for each camera: a file for each image and sensor,
// render.json, which says what the pixels mean, and the files of pose_files.h
// (docs/reference/images.md).
#pragma once

#include "client/dataset/draw/frame_images.h"
#include "client/util/atomic_output.h"

typedef struct RenderExportTotals {
    int64_t images; // of each sensor and camera
    int64_t bytes;  // of all the sensors' files
} RenderExportTotals;

// The request has a rig and a range, and no `take`. Fails if it cannot be met, or gives no image.
bool render_export_check(const ImageRequest *request, Error *error);

// Writes into that folder of the output's draft, which is "" for the draft itself. A camera with a
// name gets a folder within it. Adds to the totals.
bool render_export_write(const ImageRequest *request, const Output *output, const char *folder,
                         RenderExportTotals *totals, Error *error);
