#include "common/store/vfs.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libgen.h>
#include <sqlite3.h>
#include <unistd.h>

#include "common/base/files.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/store/layout.h"

// Lets a connection with `readonly_shm=1` read a WAL database without ever creating its -wal and
// -shm files, which would belong to the reader and stop the owner.
//
// SQLite can read through a -shm file that it cannot write. While no writer is connected, it then
// builds a private WAL index for each transaction, and holds read lock 0, which blocks checkpoints.
// This module extends that to files that are absent. The WAL reads as empty until it appears. With
// no -shm file to lock, the reader locks the database's folder, and every other connection that was
// opened here counts that as read lock 0. Another program's checkpoint is not blocked, so reads
// fail if the database file changes during such a transaction.

// What a file needs after the base VFS's szOsFile.
#define READ_ONLY_WAL_FILE_BYTES 512

// From SQLite's WAL index format.
#define WAL_WRITE_LOCK 0
#define WAL_READ_LOCK_0 3
#define WAL_INDEX_REGION_BYTES 32768

// It lies after the base VFS's file, whose pMethods points at `methods`.
typedef struct File {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *base; // NULL while a WAL file is absent
    sqlite3_vfs *base_vfs;
    const char *name;
    struct File *database; // itself, or a WAL file's

    // Of a reader's database.
    bool has_shm;
    bool reads_without_shm;   // in this transaction. The other two go with it.
    int locked_folder;        // -1 if it may not be opened
    struct timespec modified; // of the database, at the start
} File;

static_assert(sizeof(File) <= READ_ONLY_WAL_FILE_BYTES, "the VFS reserves too little");

static File *file_of(sqlite3_file *handle)
{
    return CONTAINER_OF((sqlite3_io_methods *)handle->pMethods, File, methods);
}

static bool is_absent(const char *name, const char *suffix)
{
    Path path;
    TEXT_FORMAT(path.text, "%s%s", name, suffix);
    return access(path.text, F_OK) != 0 && errno == ENOENT;
}

// The folder's lock. Nobody can hold a write lock on a folder, so a read lock never waits.

static int open_folder(const File *database)
{
    Path path;
    TEXT_COPY(path.text, database->name);
    return open(dirname(path.text), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool folder_is_locked(const File *database)
{
    int folder = open_folder(database);
    if (folder < 0)
        return false;
    struct flock probe = {.l_type = F_WRLCK};
    bool is_locked = fcntl(folder, F_OFD_GETLK, &probe) == 0 && probe.l_type != F_UNLCK;
    close(folder);
    return is_locked;
}

static struct timespec modification_time(const File *database)
{
    struct stat status = {0};
    stat(database->name, &status);
    return status.st_mtim;
}

static void begin_without_shm(File *database)
{
    database->locked_folder = open_folder(database);
    if (database->locked_folder >= 0)
        fcntl(database->locked_folder, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    database->modified = modification_time(database);
    database->reads_without_shm = true;
}

static void end_without_shm(File *database)
{
    if (database->reads_without_shm && database->locked_folder >= 0) {
        // Closing is not enough if a forked child shares the descriptor.
        fcntl(database->locked_folder, F_OFD_SETLK, &(struct flock){.l_type = F_UNLCK});
        close(database->locked_folder);
    }
    database->reads_without_shm = false;
}

// A connection that may write

static int lock_as_writer(sqlite3_file *handle, int first, int count, int flags)
{
    const File *database = file_of(handle);
    if (first == WAL_READ_LOCK_0 && flags == (SQLITE_SHM_LOCK | SQLITE_SHM_EXCLUSIVE) &&
        folder_is_locked(database))
        return SQLITE_BUSY;
    return database->base->xShmLock(handle, first, count, flags);
}

// A reader's database

static int map_as_reader(sqlite3_file *handle, int region, int size, int extend,
                         void volatile **memory)
{
    File *database = file_of(handle);
    *memory = NULL;
    if (database->reads_without_shm || (!database->has_shm && is_absent(database->name, "-shm")))
        return SQLITE_READONLY_CANTINIT;
    int result = database->base->xShmMap(handle, region, size, extend, memory);
    // A process's connections share one mapping, which another of them may have made writable.
    if (result == SQLITE_OK)
        result = SQLITE_READONLY;
    database->has_shm |= result == SQLITE_READONLY || result == SQLITE_READONLY_CANTINIT;
    return result;
}

static int lock_as_reader(sqlite3_file *handle, int first, int count, int flags)
{
    File *database = file_of(handle);
    // SQLite tries this lock when the index's header is invalid, and fails if nobody holds it. But
    // a writer has then just finished the header, or is about to build it. Busy makes it retry.
    if (first == WAL_WRITE_LOCK && (flags & SQLITE_SHM_LOCK))
        return SQLITE_BUSY;
    if (database->has_shm)
        return database->base->xShmLock(handle, first, count, flags);
    end_without_shm(database);
    if (flags & SQLITE_SHM_UNLOCK)
        return SQLITE_OK;

    // In this order, any writer that is not seen here will see the folder's lock.
    begin_without_shm(database);
    if (is_absent(database->name, "-shm"))
        return SQLITE_OK;
    end_without_shm(database);
    void volatile *unused;
    int result = map_as_reader(handle, 0, WAL_INDEX_REGION_BYTES, false, &unused);
    return database->has_shm ? database->base->xShmLock(handle, first, count, flags) : result;
}

static int read_checked(sqlite3_file *handle, void *buffer, int size, sqlite3_int64 offset)
{
    const File *file = file_of(handle), *database = file->database;
    int result = file->base->xRead(handle, buffer, size, offset);
    if (!database->reads_without_shm)
        return result;
    struct timespec now = modification_time(database), before = database->modified;
    if (now.tv_sec == before.tv_sec && now.tv_nsec == before.tv_nsec)
        return result;
    return SQLITE_IOERR_DATA;
}

static int close_reader(sqlite3_file *handle)
{
    File *file = file_of(handle);
    end_without_shm(file);
    return file->base ? file->base->xClose(handle) : SQLITE_OK;
}

// Opening

static int open_base(File *file, sqlite3_file *handle, int flags, int *opened_flags)
{
    int result = file->base_vfs->xOpen(file->base_vfs, file->name, handle, flags, opened_flags);
    if (result != SQLITE_OK)
        return result;
    file->base = handle->pMethods;
    file->methods = *file->base;
    handle->pMethods = &file->methods;
    if (!sqlite3_uri_boolean(file->name, "readonly_shm", false)) {
        file->methods.xShmLock = lock_as_writer;
        return SQLITE_OK;
    }
    file->methods.xShmMap = map_as_reader;
    file->methods.xShmLock = lock_as_reader;
    file->methods.xRead = read_checked;
    file->methods.xClose = close_reader;
    return SQLITE_OK;
}

// SQLite asks for the WAL's size before it reads, and a writer creates the WAL before the -shm.
static int size_of_unopened_wal(sqlite3_file *handle, sqlite3_int64 *size)
{
    File *wal = file_of(handle);
    *size = 0;
    if (is_absent(wal->name, ""))
        return SQLITE_OK;
    int result = open_base(wal, handle, SQLITE_OPEN_WAL | SQLITE_OPEN_READONLY, NULL);
    handle->pMethods = &wal->methods;
    return result == SQLITE_OK ? wal->base->xFileSize(handle, size) : result;
}

static int read_unopened_wal(sqlite3_file *handle, void *buffer, int size, sqlite3_int64 offset)
{
    sqlite3_int64 unused;
    size_of_unopened_wal(handle, &unused);
    return file_of(handle)->base ? read_checked(handle, buffer, size, offset) : SQLITE_IOERR_READ;
}

// The xOpen of any connection's main database or WAL file.
static int read_only_wal_open(sqlite3_vfs *base, const char *name, sqlite3_file *handle, int flags,
                              int *opened_flags)
{
    File *file = (File *)((char *)handle + base->szOsFile);
    *file = (File){.base_vfs = base, .name = name, .database = file};
    if (!(flags & SQLITE_OPEN_WAL) || !sqlite3_uri_boolean(name, "readonly_shm", false))
        return open_base(file, handle, flags, opened_flags);

    file->database = file_of(sqlite3_database_file_object(name));
    // A read-only connection calls nothing else on its WAL.
    file->methods = (sqlite3_io_methods){.iVersion = 1,
                                         .xClose = close_reader,
                                         .xRead = read_unopened_wal,
                                         .xFileSize = size_of_unopened_wal};
    handle->pMethods = &file->methods;
    if (opened_flags)
        *opened_flags = SQLITE_OPEN_WAL | SQLITE_OPEN_READONLY;
    return SQLITE_OK;
}

#define NAME_PREFIX "simtrace:"

typedef struct StoreVfs {
    sqlite3_vfs methods;
    sqlite3_vfs *base;
    char name[]; // NAME_PREFIX, and the store's absolute path
} StoreVfs;

// The base VFS unlinks the file as soon as it is open, so a crash leaves nothing behind.
static int open_temporary(const StoreVfs *vfs, sqlite3_file *file, int flags, int *opened_flags)
{
    uint64_t number;
    sqlite3_randomness(sizeof number, &number);
    // The name must outlive the file, and end in two zero bytes.
    Path *path = (Path *)((char *)file + vfs->base->szOsFile);
    *path = (Path){0};
    if (!text_format(path->text, sizeof path->text - 1, "%s/" STORE_DATABASE "-temp-%016" PRIx64,
                     vfs->name + strlen(NAME_PREFIX), number))
        return SQLITE_CANTOPEN;
    return vfs->base->xOpen(vfs->base, path->text, file, flags, opened_flags);
}

static int open_file(sqlite3_vfs *methods, const char *name, sqlite3_file *file, int flags,
                     int *opened_flags)
{
    const StoreVfs *vfs = CONTAINER_OF(methods, StoreVfs, methods);
    if (!name)
        return open_temporary(vfs, file, flags, opened_flags);
    if (flags & (SQLITE_OPEN_MAIN_DB | SQLITE_OPEN_WAL))
        return read_only_wal_open(vfs->base, name, file, flags, opened_flags);
    return vfs->base->xOpen(vfs->base, name, file, flags, opened_flags);
}

const char *vfs_for_store(const char *store)
{
    Path folder;
    char name[sizeof NAME_PREFIX + sizeof folder.text];
    TEXT_FORMAT(name, NAME_PREFIX "%s", realpath(store, folder.text) ? folder.text : store);
    const sqlite3_vfs *known = sqlite3_vfs_find(name);
    if (known)
        return known->zName;

    // Two threads may both get here. They register equal ones, and either serves.
    size_t name_size = strlen(name) + 1;
    StoreVfs *vfs = memory_new(1, sizeof *vfs + name_size);
    memcpy(vfs->name, name, name_size);
    vfs->base = sqlite3_vfs_find(NULL);
    vfs->methods = *vfs->base;
    vfs->methods.szOsFile += (int)MAX(sizeof(Path), READ_ONLY_WAL_FILE_BYTES);
    vfs->methods.zName = vfs->name;
    vfs->methods.xOpen = open_file;
    sqlite3_vfs_register(&vfs->methods, false);
    return vfs->name;
}
