#include "client/doctor/deletions.h"

#include <time.h>

#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/leftovers.h"

// A running episode has a folder before it has a row, but not for this long.
#define FOLDER_WITHOUT_ROW_MAX_S 60

static int64_t count_leftover_folders(const char *store, const EpisodeIds *ids, bool is_served)
{
    int64_t count = 0;
    array_for_each (id, ids) {
        struct stat status;
        count += stat(layout_episode_folder(store, id->text).text, &status) == 0 &&
                 (!is_served || time(NULL) - status.st_mtime > FOLDER_WITHOUT_ROW_MAX_S);
    }
    return count;
}

static bool check_leftovers(CheckList *check_list, const char *store, sqlite3 *database,
                            bool is_served, Error *error)
{
    LeftoverRows rows;
    EpisodeIds ids = {0};
    bool ok = leftovers_count_rows(database, &rows, error) &&
              leftovers_find_folders(database, store, &ids, error);
    int64_t folders = count_leftover_folders(store, &ids, is_served);
    array_free(&ids);
    if (!ok)
        return false;
    char remedy[ERROR_MESSAGE_MAX];
    TEXT_FORMAT(remedy, "Remove them with: simtrace delete %s --leftovers", store);
    if (rows.count > 0 || folders > 0)
        checks_add(check_list, "leftovers", CHECK_WARNING, remedy,
                   "%lld image folder%s and %lld row%s belong to no episode%s%s",
                   (long long)folders, text_plural(folders), (long long)rows.count,
                   text_plural(rows.count), rows.count ? ", in " : "", rows.tables);
    else
        checks_add(check_list, "leftovers", CHECK_OK, NULL,
                   "every row and image folder belongs to an episode");
    return true;
}

static bool check_missing_rows(CheckList *check_list, const char *store, sqlite3 *database,
                               Error *error)
{
    EpisodeIds ids = {0};
    bool ok = missing_rows_find(database, &ids, error);
    char remedy[ERROR_MESSAGE_MAX];
    TEXT_FORMAT(remedy,
                "Delete them, and import them from a backup if you have one. To see which they "
                "are, run: simtrace validate %s",
                store);
    if (ok && ids.count > 0)
        checks_add(check_list, "missing rows", CHECK_FAILED, remedy,
                   "episodes that have lost rows, their scene or an asset: %zu, such as %s",
                   ids.count, ids.items[0].text);
    else if (ok)
        checks_add(check_list, "missing rows", CHECK_OK, NULL,
                   "every episode has its frames, scene and assets");
    array_free(&ids);
    return ok;
}

void doctor_check_deletions(CheckList *check_list, const char *store, sqlite3 *database,
                            bool is_served)
{
    Error error;
    if (!check_leftovers(check_list, store, database, is_served, &error) ||
        !check_missing_rows(check_list, store, database, &error))
        checks_add(check_list, "tables", CHECK_FAILED, "Restore a backup.",
                   "they cannot be read: %s", error.message);
}
