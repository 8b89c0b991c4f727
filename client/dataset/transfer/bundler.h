// Writes the chosen episodes of a source as a bundle.
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/transfer/failures.h"

typedef struct BundleResult {
    int64_t episodes, frames, bytes;
    int64_t images_lost; // foreign episodes that had images, which nothing can draw again
    Failures skipped;
} BundleResult;

// The file appears whole or not at all. An invalid episode fails it, unless `skip_invalid`.
// `result` starts zeroed.
bool bundler_run(const Source *source, const char *path, bool skip_invalid, BundleResult *result,
                 Error *error);
