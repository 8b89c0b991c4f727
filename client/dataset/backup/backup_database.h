// A backup's database: the store's, as it was at one moment.
#pragma once

#include <sqlite3.h>

#include "client/dataset/backup/backup.h"
#include "client/util/atomic_output.h"

// Copies it into the draft, checks it, and ends the episodes that were recording. It fails if the
// backup that would be replaced is of another store.
bool backup_database_copy(sqlite3 *store, const BackupPlan *plan, const Output *output,
                          BackupTotals *totals, Error *error);
