// Copies a store as it was at one moment, whether or not a daemon is recording into it. It only
// reads the store. The copy is a store too, and appears whole or not at all.
#pragma once

#include <stdint.h>

#include "common/base/error.h"

typedef struct BackupPlan {
    const char *store, *out;
    const char *reuse; // a backup to share unchanged images with; NULL for the one being replaced
    bool is_full;      // it shares none
} BackupPlan;

// What became of a frame's pair of images.
typedef enum ImageCopyResult {
    IMAGE_SHARED, // unchanged since the earlier backup, so only linked
    IMAGE_COPIED, // and found to have the recorded pixels
    IMAGE_MENDED, // missing or damaged in the store, but drawn again or found in the earlier backup
    IMAGE_UNSOUND, // the same, and beyond mending; whatever is there is copied
    IMAGE_FATES,
} ImageCopyResult;

typedef struct BackupTotals {
    int64_t episodes, cut_short; // the second were recording, and are `incomplete` in the copy
    int64_t database_bytes;
    int64_t images[IMAGE_FATES];
} BackupTotals;

bool backup_run(const BackupPlan *plan, BackupTotals *totals, Error *error);
