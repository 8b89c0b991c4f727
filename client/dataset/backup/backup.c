#include "client/dataset/backup/backup.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <unistd.h>

#include "client/dataset/backup/album.h"
#include "client/dataset/backup/likeness.h"
#include "client/dataset/backup/moment.h"
#include "client/work/output_place.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/store.h"

// These are copied in another way, or belong to the daemon that is running.
static const char *const NOT_PLAIN[] = {STORE_DATABASE,
                                        STORE_DATABASE "-wal",
                                        STORE_DATABASE "-shm",
                                        STORE_DATABASE "-journal",
                                        STORE_EPISODES,
                                        STORE_INCOMING,
                                        STORE_LOCK,
                                        OUTPUT_MARKER,
                                        NULL};

static bool is_image(const char *name)
{
    return fnmatch(STORE_EPISODES "/episode_*/*/[0-9][0-9][0-9][0-9][0-9][0-9].png", name,
                   FNM_PATHNAME) == 0;
}

static bool is_within(const Path *path, const Path *folder)
{
    size_t length = strlen(folder->text);
    return strncmp(path->text, folder->text, length) == 0 && strchr("/", path->text[length]);
}

static bool check_plan(const BackupPlan *plan, Error *error)
{
    Path store, out;
    if (!output_place_find_shared(plan->out, &out, error))
        return false;
    if (realpath(plan->store, store.text) && (is_within(&out, &store) || is_within(&store, &out)))
        return error_input(error,
                           "a backup must lie apart from its store, and %s does not. Choose a "
                           "folder outside %s, at best on another disk",
                           plan->out, plan->store);
    // Links into a live store would be no copy at all.
    if (plan->reuse && (access(path_join(plan->reuse, OUTPUT_MARKER).text, F_OK) != 0 ||
                        access(path_join(plan->reuse, STORE_DATABASE).text, F_OK) != 0 ||
                        access(path_join(plan->reuse, STORE_LOCK).text, F_OK) == 0))
        return error_input(error,
                           "--reuse takes a backup that no daemon has opened, and %s is not one",
                           plan->reuse);
    return true;
}

// Invites, keys, and whatever else people keep in the store's folder. A link to a file is
// followed, and one to a folder is not. What vanishes meanwhile was a daemon's draft.
static bool copy_other_files(const char *from, const char *to, bool is_top, Error *error)
{
    DIR *folder = opendir(from);
    bool ok = folder || error_failed(error, "cannot read %s: %s. Run this as the store's owner",
                                     from, strerror(errno));
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        const char *name = entry->d_name;
        Path original = path_join(from, name), copy = path_join(to, name);
        struct stat status, itself;
        if (text_equal(name, ".") || text_equal(name, "..") ||
            (is_top && text_index(NOT_PLAIN, name) >= 0) || lstat(original.text, &itself) != 0 ||
            stat(original.text, &status) != 0)
            continue;
        bool is_made = S_ISDIR(itself.st_mode)
                           ? likeness_make_folder(copy.text, &status)
                           : !S_ISREG(status.st_mode) ||
                                 likeness_copy(original.text, copy.text, &status) ||
                                 errno == ENOENT;
        if (!is_made)
            ok = error_failed(error, "cannot copy %s: %s%s", original.text, strerror(errno),
                              errno == EACCES ? ". Run this as the store's owner" : "");
        else if (S_ISDIR(itself.st_mode))
            ok = copy_other_files(original.text, copy.text, false, error);
    }
    if (folder)
        closedir(folder);
    return ok;
}

static bool fill(sqlite3 *database, const BackupPlan *plan, const Output *output,
                 BackupTotals *totals, Error *error)
{
    struct stat status;
    if (stat(plan->store, &status) != 0 || !likeness_make_folder(output->draft.text, &status))
        return output_failed(output, error);
    const char *earlier = plan->is_full ? NULL : plan->reuse ? plan->reuse : output->place.text;
    return moment_copy(database, plan, output, totals, error) &&
           copy_other_files(plan->store, output->draft.text, true, error) &&
           album_copy(plan->store, earlier, output, totals, error);
}

bool backup_run(const BackupPlan *plan, BackupTotals *totals, Error *error)
{
    *totals = (BackupTotals){0};
    sqlite3 *database = store_open_for_reading(plan->store, error);
    Output output;
    bool ok = database && check_plan(plan, error) &&
              output_open_large_folder(&output, plan->out, "backup", is_image, error) &&
              output_finish(&output, fill(database, plan, &output, totals, error), error);
    sqlite3_close(database);
    return ok;
}
