#include "common/store/withdrawal.h"

#include <dirent.h>
#include <errno.h>

#include "common/base/text.h"
#include "common/store/deletion.h"
#include "common/store/layout.h"
#include "common/store/lineage.h"
#include "common/store/reader.h"
#include "common/store/staging.h"
#include "common/store/statement.h"
#include "common/store/store.h"
#include "common/store/study.sql.h"

// Nothing else is written meanwhile.
#define READERS_WAIT_MS 3000

bool withdrawal_has(const Withdrawal *withdrawal, const char *episode_id)
{
    array_for_each (id, &withdrawal->episodes)
        if (text_equal(id->text, episode_id))
            return true;
    return false;
}

static bool remove_folder(Path folder, Error *error)
{
    return folder_remove(folder.text) ||
           error_failed(error, "cannot remove %s: %s", folder.text, strerror(errno));
}

static bool remove_images(const char *store, const char *episode_id, Error *error)
{
    trash_take(store, episode_id);
    return !layout_is_episode_id(episode_id) ||
           remove_folder(layout_episode_folder(store, episode_id), error);
}

static bool erase(sqlite3 *database, const char *store, const LineageRow *row, Error *error)
{
    EpisodeRow episode;
    if (!row->is_deleted && !(reader_episode(database, row->episode_id, &episode, error) &&
                              remove_images(store, row->episode_id, error) &&
                              deletion_run_whole(database, &episode, error)))
        return false;
    return lineage_forget(database, row, error);
}

static bool erase_leftover_folders(sqlite3 *database, const char *store, Error *error)
{
    EpisodeIds ids = {0};
    bool ok = leftovers_find_folders(database, store, &ids, error), is_withdrawn;
    array_for_each (id, &ids)
        ok = ok && lineage_check_id(database, id->text, &is_withdrawn, error) &&
             (!is_withdrawn || remove_images(store, id->text, error));
    array_free(&ids);
    return ok;
}

// Their names are ids, some with a suffix such as ".2".
static bool erase_orphans(sqlite3 *database, const char *store, Error *error)
{
    Path orphans = path_join(store, STORE_ORPHANS);
    DIR *folder = opendir(orphans.text);
    if (!folder)
        return errno == ENOENT ||
               error_failed(error, "cannot read %s: %s", orphans.text, strerror(errno));
    bool ok = true, is_withdrawn;
    for (const struct dirent *entry; ok && (entry = readdir(folder));) {
        EpisodeId id;
        TEXT_FORMAT(id.text, "%.*s", (int)strcspn(entry->d_name, "."), entry->d_name);
        ok = !layout_is_episode_id(id.text) ||
             (lineage_check_orphan(database, id.text, &is_withdrawn, error) &&
              (!is_withdrawn || remove_folder(path_join(orphans.text, entry->d_name), error)));
    }
    closedir(folder);
    return ok;
}

bool withdrawal_erase(sqlite3 *database, Withdrawal *withdrawal, Error *error)
{
    const char *store = withdrawal->store;
    EpisodeRow owner = {0};
    TEXT_COPY(owner.client_name, withdrawal->participant);
    LineageRows found = {0};
    bool ok = sql_run(database, SQL_MARK_WITHDRAWN, EPISODE_FIELDS, &owner, error) &&
              lineage_find_withdrawn(database, &found, error);
    array_for_each (row, &found) {
        EpisodeId id;
        TEXT_COPY(id.text, row->episode_id);
        if (!row->is_deleted && !withdrawal_has(withdrawal, id.text))
            array_push(&withdrawal->episodes, id);
        ok = ok && (row->is_recording || erase(database, store, row, error));
    }
    withdrawal->found = found.count;
    array_free(&found);
    if (!ok || withdrawal->found > 0)
        return ok;
    // Leftover rows may not say whose they were, so all of them go.
    return leftovers_delete_rows(database, &(int64_t){0}, error) &&
           erase_leftover_folders(database, store, error) && erase_orphans(database, store, error);
}

// `secure_delete` is not enough: a page keeps stale copies of the rows that were moved out of it.
bool withdrawal_scrub(sqlite3 *database, Error *error)
{
    bool is_rewritten = sql_run(database, "VACUUM", NULL, NULL, error);
    // Also after a failure, which may have filled the disk with the log.
    sqlite3_busy_timeout(database, READERS_WAIT_MS);
    int result = sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(database, STORE_BUSY_TIMEOUT_MS);
    if (!is_rewritten)
        return error_failed(error,
                            "the database could not be rewritten, which needs free space of "
                            "twice its size on the store's disk: %s",
                            error->message);
    return result == SQLITE_OK ||
           (result == SQLITE_BUSY ? error_failed(error, "another program is reading the store")
                                  : sql_failed(database, error));
}
