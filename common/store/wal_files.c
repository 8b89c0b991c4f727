#include "common/store/wal_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdio.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/store/layout.h"

#define RETRY_MS 20

static bool is_writable(const Path *path)
{
    return faccessat(AT_FDCWD, path->text, R_OK | W_OK, AT_EACCESS) == 0 || errno != EACCES;
}

bool wal_files_are_writable(const char *store)
{
    Path wal = path_join(store, STORE_WAL), shm = path_join(store, STORE_SHM);
    return is_writable(&wal) && is_writable(&shm);
}

// Every connection to a WAL database holds a shared lock on it until it closes. The lock is taken
// through SQLite, which knows of this process's other connections, and goes with `database`.
static bool lock_exclusively(sqlite3 *database, int wait_ms)
{
    sqlite3_file *file = NULL;
    sqlite3_file_control(database, "main", SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    for (int waited_ms = 0;; waited_ms += RETRY_MS) {
        if (file->pMethods->xLock(file, SQLITE_LOCK_SHARED) == SQLITE_OK &&
            file->pMethods->xLock(file, SQLITE_LOCK_EXCLUSIVE) == SQLITE_OK)
            return true;
        file->pMethods->xUnlock(file, SQLITE_LOCK_NONE);
        if (waited_ms >= wait_ms)
            return false;
        clock_sleep_ms(RETRY_MS);
    }
}

static bool sync_path(const char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    bool synced = fsync(descriptor) == 0;
    return close(descriptor) == 0 && synced;
}

// One that is not empty may hold commits, so a copy takes its place.
static bool replace_wal(const char *store, const Path *wal)
{
    struct stat status;
    if (stat(wal->text, &status) != 0)
        return false;
    if (status.st_size == 0)
        return unlink(wal->text) == 0;
    Path copy = path_join(store, STORE_WAL "-copy");
    if (file_write(copy.text, (Span){0}) && chmod(copy.text, (status.st_mode & 0666) | 0600) == 0 &&
        file_copy(wal->text, copy.text) && sync_path(copy.text) &&
        rename(copy.text, wal->text) == 0)
        return sync_path(store);
    int cause = errno;
    unlink(copy.text);
    errno = cause;
    return false;
}

bool wal_files_reclaim(const char *store, int wait_ms, Error *error)
{
    if (wal_files_are_writable(store))
        return true;
    Path wal = path_join(store, STORE_WAL), shm = path_join(store, STORE_SHM), path;
    sqlite3 *database = NULL;
    // An absolute path is never taken for a URI.
    bool is_locked =
        realpath(path_join(store, STORE_DATABASE).text, path.text) &&
        sqlite3_open_v2(path.text, &database, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK &&
        lock_exclusively(database, wait_ms);
    bool ok = is_locked && (is_writable(&shm) || unlink(shm.text) == 0) &&
              (is_writable(&wal) || replace_wal(store, &wal));
    int cause = errno;
    sqlite3_close(database);
    if (!is_locked)
        return error_failed(error,
                            "another user's " STORE_WAL " or " STORE_SHM " is in %s, and a program "
                            "still has the database open. Close that program, and try again",
                            store);
    return ok || error_failed(error,
                              "cannot replace another user's " STORE_WAL " or " STORE_SHM " in %s: "
                              "%s. Give them to the user who records, with chown",
                              store, strerror(cause));
}
