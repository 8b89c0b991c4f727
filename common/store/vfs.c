#include "common/store/vfs.h"

#include <inttypes.h>
#include <sqlite3.h>

#include "common/base/files.h"
#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/read_only_wal.h"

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
