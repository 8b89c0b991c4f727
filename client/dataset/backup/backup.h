// Copies a consistent snapshot of a store, whether or not a daemon is recording into it. It only
// reads the store. The copy is a store too, and appears whole or not at all.
#pragma once

#include <stdint.h>

#include "client/dataset/backup/backup_images.h"
#include "common/base/error.h"

typedef struct BackupPlan {
    const char *store, *out;
    const char *reuse; // a backup to share unchanged images with; NULL for the one being replaced
    bool is_full;      // it shares none
} BackupPlan;

typedef struct BackupTotals {
    int64_t episodes, cut_short; // the second were recording, and are `incomplete` in the copy
    int64_t database_bytes;
    int64_t images[IMAGE_RESULT_COUNT];
} BackupTotals;

bool backup_run(const BackupPlan *plan, BackupTotals *totals, Error *error);
