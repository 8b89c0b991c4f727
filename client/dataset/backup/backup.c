#include "client/dataset/backup/backup.h"

#include <fnmatch.h>
#include <unistd.h>

#include "client/dataset/backup/backup_database.h"
#include "client/dataset/backup/backup_images.h"
#include "client/dataset/backup/copy_permissions.h"
#include "client/util/output_path_check.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/store.h"

// These are copied in another way, or belong to the daemon that is running. The rest is copied as
// it is: invites, keys, and whatever people keep in the folder.
static const char *const NOT_PLAIN[] = {STORE_DATABASE, STORE_WAL,
                                        STORE_SHM,      STORE_DATABASE "-journal",
                                        STORE_EPISODES, STORE_INCOMING,
                                        STORE_LOCK,     STORE_HOST,
                                        OUTPUT_MARKER,  NULL};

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

static bool fill(sqlite3 *database, const BackupPlan *plan, const Output *output,
                 BackupTotals *totals, Error *error)
{
    struct stat status;
    if (stat(plan->store, &status) != 0 || !permissions_make_folder(output->draft.text, &status))
        return output_failed(output, error);
    const char *earlier = plan->is_full ? NULL : plan->reuse ? plan->reuse : output->place.text;
    return backup_database_copy(database, plan, output, totals, error) &&
           permissions_copy_folder(plan->store, output->draft.text, NOT_PLAIN, error) &&
           backup_images_copy(plan->store, earlier, output, totals, error);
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
