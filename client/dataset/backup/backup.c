#include "client/dataset/backup/backup.h"

#include <fnmatch.h>
#include <sqlite3.h>
#include <unistd.h>

#include "client/dataset/backup/backup.sql.h"
#include "client/dataset/backup/copy_permissions.h"
#include "client/util/atomic_output.h"
#include "client/util/interrupt.h"
#include "client/util/output_path_check.h"
#include "client/util/progress.h"
#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/leftovers.h"
#include "common/store/reader.h"
#include "common/store/recovery.h"
#include "common/store/schema.h"
#include "common/store/statement.h"
#include "common/store/store.h"

// The database
//
// A consistent snapshot of the store's database.

#define PAGES_A_STEP 4096

// Outside a transaction, SQLite would start again after each of the daemon's commits.
static bool copy_pages(sqlite3 *store, sqlite3 *copy, Error *error)
{
    if (!sql_run(store, SQL_PIN_SNAPSHOT, NULL, NULL, error))
        return false;
    sqlite3_backup *backup = sqlite3_backup_init(copy, "main", store, "main");
    int result = backup ? sqlite3_backup_step(backup, 0) : sqlite3_errcode(copy);
    Progress progress =
        progress_start(backup ? sqlite3_backup_pagecount(backup) : 0, "pages of the database");
    while (result == SQLITE_OK && interrupt_check(error)) {
        result = sqlite3_backup_step(backup, PAGES_A_STEP);
        progress_update(&progress, progress.total - sqlite3_backup_remaining(backup), 0);
    }
    progress_erase(&progress);
    sqlite3_backup_finish(backup);
    sqlite3_exec(store, "COMMIT", NULL, NULL, NULL);
    return result == SQLITE_DONE ||
           (result != SQLITE_OK && error_failed(error, "%s", sqlite3_errstr(result)));
}

// So that a damaged store never replaces a valid backup.
static bool check_integrity(sqlite3 *copy, const char *store, Error *error)
{
    bool is_valid = store_is_intact(copy, interrupt_is_pending);
    return is_valid || (interrupt_check(error) &&
                        error_failed(error,
                                     "the database of %s is damaged, so no backup was written or "
                                     "replaced. See: simtrace validate %s",
                                     store, store));
}

// Returns 0 if the query fails.
static int64_t count(sqlite3 *database, const char *sql, const char *parameter)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database, sql, -1, &query, NULL);
    if (parameter)
        sqlite3_bind_text(query, 1, parameter, -1, SQLITE_STATIC);
    int64_t result = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_finalize(query);
    return result;
}

// After a disk is lost the service starts on an empty store, and the nightly backup runs as ever.
static bool check_same_store(sqlite3 *copy, const char *store, const Output *output, Error *error)
{
    Path earlier = path_join(output->place.text, STORE_DATABASE);
    if (access(earlier.text, F_OK) != 0)
        return true;
    count(copy, SQL_ATTACH_EARLIER, earlier.text);
    int64_t unknown_episodes = count(copy, SQL_COUNT_UNKNOWN_EPISODES, NULL);
    return unknown_episodes == 0 ||
           error_input(error,
                       "%s has none of the episodes in %s, which may be their last copy, so it is "
                       "left as it is. Choose another folder, or remove that one",
                       store, output->shown);
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp(((const EpisodeId *)a)->text, ((const EpisodeId *)b)->text);
}

// Returns the first of `ids` that the backup holds whole, or NULL.
static const EpisodeId *find_whole_in(const char *backup, const EpisodeIds *ids)
{
    Error ignored;
    EpisodeIds damaged = {0};
    const EpisodeId *found = NULL;
    sqlite3 *database = store_open_for_reading(backup, &ignored);
    if (database && missing_rows_find(database, &damaged, &ignored))
        array_for_each (id, ids)
            if (!found && reader_episode(database, id->text, &(EpisodeRow){0}, &ignored) &&
                !(damaged.count &&
                  bsearch(id, damaged.items, damaged.count, sizeof *id, compare_ids)))
                found = id;
    array_free(&damaged);
    sqlite3_close(database);
    return found;
}

// SQLite's own check passes a store from which another program has deleted rows.
static bool check_no_rows_lost(sqlite3 *copy, const char *store, const Output *output, Error *error)
{
    EpisodeIds ids = {0};
    int version;
    bool ok = schema_read_version(&STORE_SCHEMA, copy, store, &version, error) &&
              schema_read_as_current(copy, version, error) && missing_rows_find(copy, &ids, error);
    const EpisodeId *lost = ok && ids.count > 0 ? find_whole_in(output->place.text, &ids) : NULL;
    if (lost)
        ok = error_failed(error,
                          "%s has lost rows in %s, and %s may have their last copy, so it is left "
                          "as it is. Choose another folder, or see: simtrace doctor %s",
                          lost->text, store, output->shown, store);
    array_free(&ids);
    return ok;
}

// Copies it into the draft, checks it, and ends the episodes that were recording. It fails if the
// backup that would be replaced is of another store.
static bool backup_database_copy(sqlite3 *store, const BackupPlan *plan, const Output *output,
                                 BackupTotals *totals, Error *error)
{
    Path path = path_join(output->draft.text, STORE_DATABASE);
    struct stat status;
    if (stat(path_join(plan->store, STORE_DATABASE).text, &status) != 0 ||
        !permissions_write(path.text, (Span){0}, &status))
        return output_failed(output, error);

    sqlite3 *copy = NULL;
    Recovered found = {0};
    bool ok = (sqlite3_open_v2(path.text, &copy, SQLITE_OPEN_READWRITE, NULL) == SQLITE_OK ||
               sql_failed(copy, error)) &&
              sql_run(copy, SQL_BEGIN_COPY, NULL, NULL, error) && copy_pages(store, copy, error);
    if (!ok && interrupt_check(error))
        error_set(error, ERROR_FAILED, "cannot copy the database of %s to %s: %s", plan->store,
                  output->shown, error->message);
    ok = ok && check_integrity(copy, plan->store, error) &&
         sql_run(copy, SQL_LEAVE_WAL, NULL, NULL, error) &&
         recovery_run(copy, output->draft.text, false, &found, error) &&
         check_no_rows_lost(copy, plan->store, output, error) &&
         check_same_store(copy, plan->store, output, error);
    totals->episodes = ok ? count(copy, SQL_COUNT_ALL_EPISODES, NULL) : 0;
    totals->cut_short = found.episodes;
    sqlite3_close(copy);
    totals->database_bytes = stat(path.text, &status) == 0 ? status.st_size : 0;
    return ok;
}

// The folder

// These are copied in another way, or belong to a program that is running. The rest is copied as
// it is: invites, keys, and whatever people keep in the folder.
static const char *const NOT_PLAIN[] = {
    STORE_DATABASE,   STORE_WAL,      STORE_SHM,  STORE_DATABASE "-journal",
    STORE_EPISODES,   STORE_INCOMING, STORE_LOCK, STORE_HOST,
    STORE_BROWSE_URL, OUTPUT_MARKER,  NULL};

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
    if (!output_path_resolve_shared(plan->out, &out, error))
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
           backup_images_copy(plan->store, earlier, output, totals->images, error);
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
