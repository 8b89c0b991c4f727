#include "common/store/staging.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/store.h"

#define STAGING_DIR_PREFIX "dock-"
// Another program, such as flock(1), may hold the store's folder for ever. A sweep can be left to
// the next command.
#define CREATION_TIMEOUT_NS (30 * NS_PER_S)
#define SWEEP_TIMEOUT_NS NS_PER_S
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
static int lock_folder(const char *path, int operation, int64_t timeout_ns)
{
    int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int64_t until_ns = clock_now_ns() + timeout_ns;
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
    // No sweep may see the directory between its creation and its lock.
    int store_lock = lock_folder(store, LOCK_SH, CREATION_TIMEOUT_NS);
    if (store_lock >= 0 && folder_create(incoming.text) && mkdtemp(folder.text))
        staging_dir->lock = lock_folder(folder.text, LOCK_SH, 0);
    if (staging_dir->lock >= 0)
        TEXT_COPY(staging_dir->name, strrchr(folder.text, '-') + 1);
    else if (store_lock < 0 && errno == EWOULDBLOCK)
        error_set(error, ERROR_FAILED, "another program holds a lock on the folder %s", store);
    else
        error_set(error, ERROR_FAILED, "cannot write to %s: %s", incoming.text, strerror(errno));
    if (store_lock >= 0)
        close(store_lock);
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
        return error_input(error, "a staging directory's name is %d letters and digits",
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
    int store_lock =
        access(incoming.text, F_OK) == 0 ? lock_folder(store, LOCK_EX, SWEEP_TIMEOUT_NS) : -1;
    if (store_lock < 0)
        return;
    DIR *folder = opendir(incoming.text);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        remove_if_unused(store, entry->d_name);
    if (folder)
        closedir(folder);
    rmdir(incoming.text);
    close(store_lock);
}

#define TRASH_PREFIX "deleted-"

static Path trash_folder(const char *store, const char *episode_id)
{
    return path_format(store, STORE_INCOMING "/" TRASH_PREFIX "%s", episode_id);
}

void trash_take(const char *store, const char *episode_id)
{
    Path folder = layout_episode_folder(store, episode_id);
    if (layout_is_episode_id(episode_id) && access(folder.text, F_OK) == 0 &&
        folder_create(path_join(store, STORE_INCOMING).text))
        rename(folder.text, trash_folder(store, episode_id).text);
}

static bool remove_episode(const char *store, const char *episode_id, Error *error)
{
    Path folder = trash_folder(store, episode_id);
    return !layout_is_episode_id(episode_id) || folder_remove(folder.text) ||
           error_failed(error, "cannot remove the images in %s: %s", folder.text, strerror(errno));
}

bool trash_empty(const char *store, const char *episode_id, Error *error)
{
    if (episode_id)
        return remove_episode(store, episode_id, error);
    Path incoming = path_join(store, STORE_INCOMING);
    DIR *folder = opendir(incoming.text);
    if (!folder)
        return errno == ENOENT ||
               error_failed(error, "cannot read %s: %s", incoming.text, strerror(errno));
    bool ok = true;
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strncmp(entry->d_name, TRASH_PREFIX, strlen(TRASH_PREFIX)) == 0)
            ok &= remove_episode(store, entry->d_name + strlen(TRASH_PREFIX), error);
    closedir(folder);
    return ok;
}
