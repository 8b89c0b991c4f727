// Merges the episodes of any sources into a store.
#pragma once

#include "client/dataset/transfer/failures.h"
#include "common/base/error.h"

typedef struct ImportResult {
    int64_t imported, already_there;
    int64_t gained_images;  // of those already there
    int64_t not_replayable; // of both: the foreign ones
    int64_t images_to_draw; // of both: what a recapture would give them
    int64_t withdrawn;      // left out, as their player or their parent's has left a study
    Failures failures;
} ImportResult;

// Fails with ERROR_INPUT, having written nothing, unless each path is a source. It fails otherwise
// only if it cannot go on: an episode that it cannot take is among the failures. `result` starts
// zeroed, and says in any case what was done.
bool importer_run(const char *store, const char *const *paths, size_t path_count,
                  ImportResult *result, Error *error);
