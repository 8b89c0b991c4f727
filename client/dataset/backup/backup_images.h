// A backup's images. The store may be deleting or redrawing them meanwhile, so each is held to the
// pixel hash in the backup's own rows.
#pragma once

#include "client/dataset/backup/backup.h"
#include "client/util/atomic_output.h"

// Fills the draft, which has its database. `earlier` is a backup to share with, or NULL.
bool backup_images_copy(const char *store, const char *earlier, const Output *output,
                        BackupTotals *totals, Error *error);
