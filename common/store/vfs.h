// The SQLite VFS for a store's connections. It is the default one, except that temporary files are
// made in the store's folder, and that main and WAL files can be read without write access (vfs.c
// says how).
#pragma once

// The name of the store's VFS, for sqlite3_open_v2. It stays registered until the process ends.
const char *vfs_for_store(const char *store);
