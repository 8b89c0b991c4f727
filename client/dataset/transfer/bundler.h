// Writes the chosen episodes of a source as a bundle.
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/transfer/failures.h"

typedef struct BundleResult {
    int64_t episodes, frames, bytes;
    int64_t images_lost; // foreign episodes that had images, which nothing can draw again
    Failures skipped;
} BundleResult;

// Without these, such an episode fails the bundle.
typedef struct BundleOptions {
    bool skip_invalid;
    bool drop_foreign_images;
} BundleOptions;

// The file appears whole or not at all. `result` starts zeroed.
bool bundler_run(const Source *source, const char *path, BundleOptions options,
                 BundleResult *result, Error *error);
