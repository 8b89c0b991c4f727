// Lets a connection with `readonly_shm=1` read a WAL database without ever creating its -wal and
// -shm files, which would belong to the reader and stop the owner.
//
// SQLite can read through a -shm file that it cannot write. While no writer is connected, it then
// builds a private WAL index for each transaction, and holds read lock 0, which blocks checkpoints.
// This module extends that to files that are absent. The WAL reads as empty until it appears. With
// no -shm file to lock, the reader locks the database's folder, and every other connection that was
// opened here counts that as read lock 0. Another program's checkpoint is not blocked, so reads
// fail if the database file changes during such a transaction.
#pragma once

#include <sqlite3.h>

// What a file needs after the base VFS's szOsFile.
#define READ_ONLY_WAL_FILE_BYTES 512

// The xOpen of any connection's main database or WAL file.
int read_only_wal_open(sqlite3_vfs *base, const char *name, sqlite3_file *file, int flags,
                       int *opened_flags);
