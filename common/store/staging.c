#include "common/store/staging.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/store.h"

#define STAGING_DIR_PREFIX "dock-"
// Another program, such as flock(1), may hold the store's folder for ever. A sweep can be left to
// the next command.
#define CREATION_PATIENCE_NS (30 * NS_PER_S)
#define SWEEP_PATIENCE_NS NS_PER_S
#define RETRY_MS 5

static Path staging_dir_folder(const char *store, const char *name)
{
    return path_format(store, STORE_INCOMING "/" STAGING_DIR_PREFIX "%s", name);
}

Path staged_bundle_path(const StagingDir *staging_dir, int64_t staged)
{
    return path_format(staging_dir_folder(staging_dir->store, staging_dir->name).text,
                       "%" PRId64 ".bundle", staged);
}

Path staged_folder_path(const StagingDir *staging_dir, int64_t staged)
{
    return path_format(staging_dir_folder(staging_dir->store, staging_dir->name).text, "%" PRId64,
                       staged);
}

// Returns the descriptor that holds the lock, or -1 with the cause in errno.
static int lock_folder(const char *path, int operation, int64_t patience_ns)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int64_t until_ns = clock_now_ns() + patience_ns;
    while (descriptor >= 0 && flock(descriptor, operation | LOCK_NB) != 0) {
        int cause = errno;
        if (cause != EWOULDBLOCK || clock_now_ns() >= until_ns) {
            close(descriptor);
            errno = cause;
            return -1;
        }
        clock_sleep_ms(RETRY_MS);
    }
    return descriptor;
}

bool staging_dir_create(StagingDir *staging_dir, const char *store, Error *error)
{
    *staging_dir = (StagingDir){.store = store, .lock = -1};
    if (!store_check_writer(store, error))
        return false;
    Path incoming = path_join(store, STORE_INCOMING), folder = staging_dir_folder(store, "XXXXXX");
    // No sweep may see the dock between its creation and its lock.
    int gate = lock_folder(store, LOCK_SH, CREATION_PATIENCE_NS);
    if (gate >= 0 && folder_create(incoming.text) && mkdtemp(folder.text))
        staging_dir->lock = lock_folder(folder.text, LOCK_SH, 0);
    if (staging_dir->lock >= 0)
        TEXT_COPY(staging_dir->name, strrchr(folder.text, '-') + 1);
    else if (gate < 0 && errno == EWOULDBLOCK)
        error_set(error, ERROR_FAILED, "another program holds a lock on the folder %s", store);
    else
        error_set(error, ERROR_FAILED, "cannot write to %s: %s", incoming.text, strerror(errno));
    if (gate >= 0)
        close(gate);
    return staging_dir->lock >= 0;
}

static bool is_staging_dir_name(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]))
        length++;
    return length == STAGING_DIR_NAME_SIZE - 1 && text[length] == '\0';
}

bool staging_dir_share(StagingDir *staging_dir, const char *store, const char *name, Error *error)
{
    *staging_dir = (StagingDir){.store = store};
    if (!is_staging_dir_name(name))
        return error_input(error, "a dock's name is %d letters and digits",
                           STAGING_DIR_NAME_SIZE - 1);
    TEXT_COPY(staging_dir->name, name);
    Path folder = staging_dir_folder(store, name);
    staging_dir->lock = lock_folder(folder.text, LOCK_SH, 0);
    return staging_dir->lock >= 0 ||
           error_input(error, "cannot open %s: %s", folder.text, strerror(errno));
}

void staging_dir_release(StagingDir *staging_dir)
{
    close(staging_dir->lock);
}

static void remove_if_unused(const char *store, const char *entry)
{
    size_t prefix = strlen(STAGING_DIR_PREFIX);
    if (strncmp(entry, STAGING_DIR_PREFIX, prefix) != 0 || !is_staging_dir_name(entry + prefix))
        return;
    Path folder = staging_dir_folder(store, entry + prefix);
    int lock = lock_folder(folder.text, LOCK_EX, 0);
    if (lock >= 0) {
        folder_remove(folder.text);
        close(lock);
    }
}

void staging_sweep(const char *store)
{
    Path incoming = path_join(store, STORE_INCOMING);
    int gate =
        access(incoming.text, F_OK) == 0 ? lock_folder(store, LOCK_EX, SWEEP_PATIENCE_NS) : -1;
    if (gate < 0)
        return;
    DIR *folder = opendir(incoming.text);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        remove_if_unused(store, entry->d_name);
    if (folder)
        closedir(folder);
    rmdir(incoming.text);
    close(gate);
}
