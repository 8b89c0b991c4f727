// Draws a store's images again from its stored states.
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/transfer/failures.h"

typedef struct RecaptureOptions {
    CaptureSettings settings; // what is zero stays as each episode has it
    bool redraw;              // with the newest renderer, the episodes of any other render_version
} RecaptureOptions;

typedef struct RecaptureResult {
    int64_t changed, unchanged, foreign; // episodes
    int64_t images_drawn;
    Failures failures;
} RecaptureResult;

// Fails only if it cannot start or go on: an episode that it cannot do is among the failures.
// `result` starts zeroed, and says in any case what was done.
bool recapturer_run(const char *store, EpisodeFilter filter, RecaptureOptions options,
                    RecaptureResult *result, Error *error);
