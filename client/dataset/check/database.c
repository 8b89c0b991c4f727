// The rules for a store as a whole.
#include <dirent.h>

#include "client/dataset/check/check.h"
#include "client/dataset/check/database.sql.h"
#include "client/util/interrupt.h"
#include "client/util/progress.h"
#include "common/store/layout.h"
#include "common/store/leftovers.h"
#include "common/store/lock.h"
#include "common/store/store.h"

// SQLite does not say how far it has come, but the checks read each page about this often.
#define READS_OF_A_PAGE 3
#define STEPS_BETWEEN_UPDATES 10000

typedef struct DatabaseCheck {
    sqlite3 *database;
    int64_t page_bytes;
    Progress progress;
} DatabaseCheck;

// Stops the query by returning 1.
static int show_progress(void *context)
{
    DatabaseCheck *watch = context;
    int pages_read = 0;
    sqlite3_db_status(watch->database, SQLITE_DBSTATUS_CACHE_MISS, &pages_read, &(int){0}, false);
    progress_update(&watch->progress, pages_read * watch->page_bytes / READS_OF_A_PAGE / 1000000,
                    0);
    return !interrupt_check(&(Error){0});
}

static void watch_start(DatabaseCheck *watch, sqlite3 *database)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database, SQL_COUNT_PAGES, -1, &query, NULL);
    sqlite3_step(query);
    int64_t page_bytes = sqlite3_column_int64(query, 0), pages = sqlite3_column_int64(query, 1);
    sqlite3_finalize(query);
    *watch = (DatabaseCheck){
        database, page_bytes,
        progress_start(pages * page_bytes / 1000000 + 1, "MB of the database checked")};
    show_progress(watch);
    sqlite3_progress_handler(database, STEPS_BETWEEN_UPDATES, show_progress, watch);
}

static void report_results(sqlite3 *database, const char *sql, Fault fault, Findings *findings)
{
    sqlite3_stmt *query = NULL;
    int result = sqlite3_prepare_v2(database, sql, -1, &query, NULL);
    while (query && (result = sqlite3_step(query)) == SQLITE_ROW) {
        const char *message = (const char *)sqlite3_column_text(query, 0);
        findings_add(findings, fault, "%s", message ? message : "a row has no key");
    }
    fault.severity = SEVERITY_ERROR;
    if (result != SQLITE_DONE)
        findings_add(findings, fault, "cannot be checked: %s", sqlite3_errmsg(database));
    sqlite3_finalize(query);
}

static void check_leftover_rows(sqlite3 *database, const Source *source, Fault fault,
                                Findings *findings)
{
    LeftoverRows rows;
    Error error;
    if (!leftovers_count_rows(database, &rows, &error))
        findings_add(findings, fault, "cannot be checked: %s", error.message);
    else if (rows.count > 0)
        findings_add(findings, fault,
                     "it has rows in %s, which no episode has. Run: simtrace delete %s --leftovers",
                     rows.tables, source->path);
}

static void check_folders(const Source *source, Findings *findings)
{
    DIR *folder = opendir(source->root.text);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (!layout_is_episode_id(entry->d_name) || source_has(source, entry->d_name))
            continue;
        Path path = path_join(source->root.text, entry->d_name);
        findings_add(findings,
                     (Fault){"stray_folder", path.text, .frame = NO_FRAME, SEVERITY_WARNING},
                     "the database has no such episode. To remove its images, run: simtrace delete "
                     "%s --leftovers",
                     source->path);
    }
    if (folder)
        closedir(folder);
}

void check_source(const Source *source, Findings *findings)
{
    if (source->kind != SOURCE_STORE || !source->is_whole)
        return;
    Path file = path_join(source->path, STORE_DATABASE);
    Fault fault = {"database", file.text, .frame = NO_FRAME};
    Error error;
    sqlite3 *database = store_open_for_reading(source->path, &error);
    if (!database) {
        findings_add(findings, fault, "%s", error.message);
        return;
    }
    DatabaseCheck watch;
    watch_start(&watch, database);
    report_results(database, SQL_CHECK_INTEGRITY, fault, findings);
    check_leftover_rows(database, source, fault, findings);
    // While a daemon runs, these are only episodes that are under way.
    if (!store_is_locked(source->path)) {
        report_results(database, SQL_CHECK_LEFT_RECORDING,
                       (Fault){"unfinished", file.text, .frame = NO_FRAME, SEVERITY_WARNING},
                       findings);
        check_folders(source, findings);
    }
    progress_erase(&watch.progress);
    sqlite3_close(database);
}
