// A backup's images. The store may be deleting or redrawing them meanwhile, so each is held to the
// pixel hash in the backup's own rows.
#pragma once

#include "client/util/atomic_output.h"

// What became of a frame's pair of images.
typedef enum ImageCopyResult {
    IMAGE_SHARED,   // unchanged since the earlier backup, so only linked
    IMAGE_COPIED,   // and found to have the recorded pixels
    IMAGE_REPAIRED, // missing or damaged in the store, but drawn again or found in the earlier
                    // backup
    IMAGE_DAMAGED,  // the same, and beyond repair; whatever is there is copied
    IMAGE_RESULT_COUNT,
} ImageCopyResult;

// Fills the draft, which has its database. `earlier` is a backup to share with, or NULL.
bool backup_images_copy(const char *store, const char *earlier, const Output *output,
                        int64_t counts[IMAGE_RESULT_COUNT], Error *error);
