#include "common/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <pwd.h>
#include <sqlite3.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/error.h"
#include "common/base/text.h"
#include "common/store/deletion.h"
#include "common/store/layout.h"
#include "common/store/lock.h"
#include "common/store/schema.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"
#include "common/store/vfs.h"

// Recovers from -wal and -shm files that another user's SQLite has left beside a store's database.

#define RETRY_MS 20

static bool is_writable(const Path *path)
{
    return faccessat(AT_FDCWD, path->text, R_OK | W_OK, AT_EACCESS) == 0 || errno != EACCES;
}

// Whether each of the two is absent, or this user may write it.
static bool wal_files_are_writable(const char *store)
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

// Replaces those that this user may not write, and keeps every commit. That is safe only while no
// connection has the database open, for which it waits up to `wait_ms`.
static bool wal_files_reclaim(const char *store, int wait_ms, Error *error)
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

#define PROGRESS_INTERVAL_STEPS 100000
#define RECLAIM_WAIT_MS 2000

// A URI for any path, so that none is mistaken for one. Free it with sqlite3_free.
static char *uri_of(const char *path, const char *query)
{
    sqlite3_str *uri = sqlite3_str_new(NULL);
    sqlite3_str_appendall(uri, path[0] == '/' ? "file://" : "file:");
    for (; *path; path++) {
        if (strchr("%?#", *path))
            sqlite3_str_appendf(uri, "%%%02X", *path);
        else
            sqlite3_str_append(uri, path, 1);
    }
    sqlite3_str_appendall(uri, query);
    return sqlite3_str_finish(uri);
}

static bool exists(const char *store, const char *name)
{
    Path path = path_join(store, name);
    return access(path.text, F_OK) == 0;
}

// With the owner's -wal and -shm files in place, no other user's SQLite creates its own.
static void keep_wal_files(sqlite3 *database)
{
    sqlite3_file_control(database, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){true});
}

static sqlite3 *open_database(const char *store, int flags, const char *query, int *version,
                              Error *error)
{
    Path path = path_join(store, STORE_DATABASE);
    char *uri = uri_of(path.text, query);
    sqlite3 *database = NULL;
    int result = sqlite3_open_v2(uri, &database, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX,
                                 vfs_for_store(store));
    sqlite3_free(uri);
    if (result == SQLITE_OK) {
        sqlite3_busy_timeout(database, STORE_BUSY_TIMEOUT_MS);
        if ((flags & SQLITE_OPEN_CREATE) || exists(store, STORE_WAL))
            keep_wal_files(database);
        // Temporary files go into the store's folder or nowhere.
        if (access(store, W_OK) != 0)
            sqlite3_exec(database, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);
        if (schema_read_version(&STORE_SCHEMA, database, path.text, version, error))
            return database;
    } else {
        sql_failed(database, error);
        error_set(error, ERROR_INPUT, "cannot open %s: %s", path.text, error->message);
    }
    sqlite3_close(database);
    return NULL;
}

bool store_is_out_of_reach(const char *path, const char *sought, Error *error)
{
    if (errno == EACCES)
        return error_input(error, "cannot open %s: %s. Run this as its owner, or join its group",
                           path, strerror(errno));
    return error_input(error, "there is no %s at %s: %s", sought, path, strerror(errno));
}

static bool check_is_folder(const char *store, Error *error)
{
    struct stat status;
    if (stat(store, &status) != 0) {
        if (errno == EACCES)
            return store_is_out_of_reach(store, "store", error);
        return error_input(error,
                           "there is no store at %s: %s. A store's folder is the first argument",
                           store, strerror(errno));
    }
    if (!S_ISDIR(status.st_mode))
        return error_input(error, "%s is a file, not a store. A store is the folder that holds %s",
                           store, STORE_DATABASE);
    return access(store, X_OK) == 0 || store_is_out_of_reach(store, "store", error);
}

static bool is_on_local_disk(const char *store)
{
    struct statfs disk;
    if (statfs(store, &disk) != 0)
        return false;
    switch ((uint32_t)disk.f_type) {
    case EXT4_SUPER_MAGIC:
    case XFS_SUPER_MAGIC:
    case BTRFS_SUPER_MAGIC:
    case TMPFS_MAGIC:
    case OVERLAYFS_SUPER_MAGIC:
        return true;
    default:
        return false;
    }
}

// SQLite gives new -wal and -shm files the reader's user and the database's permissions. And over a
// network, a reader's late write to the -shm file could undo that of a daemon that has just
// started.
static bool may_write_wal_files(const char *store)
{
    Path path = path_join(store, STORE_DATABASE);
    struct stat status;
    return stat(path.text, &status) == 0 && status.st_uid == geteuid() &&
           (status.st_mode & S_IWUSR) && access(store, W_OK) == 0 &&
           wal_files_reclaim(store, 0, &(Error){0}) && is_on_local_disk(store);
}

sqlite3 *store_open_for_reading(const char *store, Error *error)
{
    if (!check_is_folder(store, error) || !host_check(store, error))
        return NULL;
    int version = 0;
    sqlite3 *database = NULL;
    if (exists(store, STORE_DATABASE)) {
        const char *query = may_write_wal_files(store) ? "" : "?readonly_shm=1";
        database = open_database(store, SQLITE_OPEN_READONLY, query, &version, error);
        if (!database || (version > 0 && schema_read_as_current(database, version, error)))
            return database;
    }
    sqlite3_close(database);
    if (version == 0)
        error_set(error, ERROR_INPUT,
                  "%s is not a store. Give the folder that `simtrace collect` recorded into, which "
                  "holds %s",
                  store, STORE_DATABASE);
    return NULL;
}

bool store_is_intact(sqlite3 *database, int (*should_stop)(void *unused))
{
    sqlite3_stmt *query = NULL;
    sqlite3_progress_handler(database, PROGRESS_INTERVAL_STEPS, should_stop, NULL);
    sqlite3_prepare_v2(database, SQL_FIND_DAMAGE, -1, &query, NULL);
    bool is_valid = sqlite3_step(query) == SQLITE_DONE;
    sqlite3_finalize(query);
    sqlite3_progress_handler(database, 0, NULL, NULL);
    return is_valid;
}

bool store_check_writer(const char *store, Error *error)
{
    struct stat database;
    if (geteuid() != 0 || stat(path_join(store, STORE_DATABASE).text, &database) != 0 ||
        database.st_uid == 0)
        return true;
    char owner[64], room[1024];
    struct passwd entry, *user = NULL;
    getpwuid_r(database.st_uid, &entry, room, sizeof room, &user);
    if (!user || !TEXT_COPY(owner, user->pw_name))
        TEXT_FORMAT(owner, "'#%u'", database.st_uid);
    return error_input(error,
                       "%s belongs to %s, who could not change the files that root writes there. "
                       "Run this with: sudo -u %s. Or take the store over: chown -R root: %s",
                       store, owner, owner, store);
}

static bool check_may_write(const char *store, Error *error)
{
    if (!check_is_folder(store, error) || !store_check_writer(store, error) ||
        !host_check(store, error))
        return false;
    Path path = path_join(store, STORE_DATABASE);
    if (access(store, W_OK) != 0 || (exists(store, STORE_DATABASE) && access(path.text, W_OK) != 0))
        return error_input(
            error,
            "cannot write to %s: %s. Choose another folder, or give this one and its "
            "files to the user who records",
            store, strerror(errno));
    return true;
}

static bool check_database(const char *store, Error *error)
{
    if (!exists(store, STORE_DATABASE))
        return true;
    // Not read-only, so that SQLite can undo a creation or migration that a crash interrupted.
    int version;
    sqlite3 *database = open_database(store, SQLITE_OPEN_READWRITE, "", &version, error);
    sqlite3_close(database);
    return database != NULL;
}

bool store_check_folder(const char *store, Error *error)
{
    return check_may_write(store, error) && check_database(store, error);
}

bool store_prepare_folder(const char *store, Error *error)
{
    if (access(store, F_OK) != 0 && !folder_create(store))
        return error_input(error, "cannot create the folder %s: %s", store, strerror(errno));
    // Another user's running daemon is reported when its lock cannot be taken.
    return check_may_write(store, error) &&
           (!exists(store, STORE_DATABASE) || store_is_locked(store) ||
            wal_files_reclaim(store, RECLAIM_WAIT_MS, error)) &&
           check_database(store, error);
}

static bool switch_to_wal(sqlite3 *database, Error *error)
{
    Statement pragma;
    bool ok = statement_prepare(&pragma, database, "PRAGMA journal_mode = WAL", NULL, error);
    if (ok && sqlite3_step(pragma.handle) != SQLITE_ROW)
        ok = sql_failed(database, error);
    if (ok && !text_equal((const char *)sqlite3_column_text(pragma.handle, 0), "wal"))
        ok = error_failed(error, "SQLite cannot put its database in WAL mode");
    statement_finalize(&pragma);
    return ok;
}

// It takes effect before a database's first page is written, or with a VACUUM.
#define ENABLE_SHRINKING "PRAGMA auto_vacuum = INCREMENTAL;"

// `delete` cannot shrink the file that format 1 made. It is rewritten while nothing records yet,
// which takes room for a copy and for the WAL. Until that succeeds, new rows reuse the space.
static void rewrite_if_unshrinkable(sqlite3 *database, const char *store)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database, SQL_SELECT_UNSHRINKABLE_BYTES, -1, &query, NULL);
    int64_t used_bytes = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    struct statfs disk;
    if (used_bytes == 0 || statfs(store, &disk) != 0 ||
        (int64_t)disk.f_bavail * disk.f_bsize < used_bytes * 5 / 2)
        return;
    sqlite3_exec(database, ENABLE_SHRINKING "VACUUM", NULL, NULL, NULL);
    deletion_truncate_files(database);
}

sqlite3 *store_open_for_writing(const char *store, Error *error)
{
    int version;
    sqlite3 *database =
        open_database(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, "", &version, error);
    if (!database)
        return NULL;
    if ((version > 0 || sql_run(database, ENABLE_SHRINKING, NULL, NULL, error)) &&
        switch_to_wal(database, error) &&
        sql_run(database, SQL_CONFIGURE_WRITER, NULL, NULL, error) &&
        schema_migrate(&STORE_SCHEMA, database, version, error)) {
        if (version == 1)
            deletion_truncate_files(database);
        rewrite_if_unshrinkable(database, store);
        return database;
    }
    error_set(error, ERROR_FAILED, "cannot set up the store %s: %s", store, error->message);
    sqlite3_close(database);
    return NULL;
}
