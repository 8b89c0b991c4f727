#include "common/store/deletion.h"

#include "common/base/memory.h"
#include "common/base/text.h"
#include "common/store/deletion.sql.h"
#include "common/store/lineage.h"
#include "common/store/match_deletion.h"
#include "common/store/statement.h"
#include "common/store/store.h"

// Each makes a step write a few megabytes. Interleaved rows share their pages with others', so a
// frame of them changes about as many pages as this many clustered rows.
#define STEP_ROWS 16384
#define STEP_PAGES 1024
#define ROWS_PER_INTERLEAVED_FRAME 4
// Filling the gaps moves pages that may be deleted next, so it waits for the rows. But SQLite
// searches the free list for each page that it moves, so that list must not grow long.
#define FREE_PAGES_MAX 65536

typedef struct PendingDeletion {
    int64_t episode_key;
    char match_id[ID_SIZE];
    int64_t kept_frames; // the first ones, which branches share; far below 0 if there are none
    int32_t interleaved_frames;
    int32_t row_limit;
} PendingDeletion;

static const Field PENDING_FIELDS[] = {
    FIELD(PendingDeletion, episode_key), FIELD(PendingDeletion, match_id),
    FIELD(PendingDeletion, kept_frames), FIELD(PendingDeletion, interleaved_frames),
    FIELD(PendingDeletion, row_limit),   {0},
};

bool deletion_begin(sqlite3 *database, const EpisodeRow *episode, Error *error)
{
    return sql_run(database, SQL_BEGIN_DELETION, EPISODE_FIELDS, episode, error) &&
           lineage_fingerprint_deleted(database, error);
}

// Takes what it has deleted from `budget`, which is in rows.
static bool delete_some(sqlite3 *database, PendingDeletion pending, int64_t *budget, Error *error)
{
    int64_t changes_before = sqlite3_total_changes64(database);
    pending.row_limit = (int32_t)*budget;
    if (pending.interleaved_frames > 0) {
        pending.interleaved_frames =
            MIN(pending.interleaved_frames, pending.row_limit / ROWS_PER_INTERLEAVED_FRAME + 1);
        *budget -= (int64_t)pending.interleaved_frames * ROWS_PER_INTERLEAVED_FRAME;
        return sql_run(database, SQL_DELETE_SOME_INTERLEAVED_ROWS, PENDING_FIELDS, &pending, error);
    }
    if (!sql_run(database, SQL_DELETE_SOME_CLUSTERED_ROWS, PENDING_FIELDS, &pending, error))
        return false;
    *budget -= sqlite3_total_changes64(database) - changes_before;
    if (*budget >= 0 && !match_delete_some(database, pending.match_id, budget, error))
        return false;
    return (*budget)-- < 0 ||
           sql_run(database, SQL_FINISH_DELETION, PENDING_FIELDS, &pending, error);
}

bool deletion_run_whole(sqlite3 *database, const EpisodeRow *episode, Error *error)
{
    if (!deletion_begin(database, episode, error))
        return false;
    // Those without a match are the deleted ancestors whose rows it shared.
    const char *sql =
        SQL_SELECT_PENDING_DELETION "WHERE episode_key = :episode_key OR match_id = ''";
    for (PendingDeletion pending = {episode->episode_key};
         sql_select_one(database, sql, PENDING_FIELDS, &pending, error);
         pending.episode_key = episode->episode_key)
        if (!delete_some(database, pending, &(int64_t){STEP_ROWS}, error))
            return false;
    return error->kind == ERROR_NONE;
}

typedef struct FreePages {
    int64_t count;
} FreePages;

// The pragma gives a row for each page, so sql_run would stop at the first.
static bool vacuum_some(sqlite3 *database, Error *error)
{
    char sql[64];
    TEXT_FORMAT(sql, "PRAGMA incremental_vacuum(%d)", STEP_PAGES);
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           sql_failed(database, error);
}

bool deletion_step(sqlite3 *database, bool *is_finished, Error *error)
{
    static const Field FIELDS[] = {FIELD(FreePages, count), {0}};
    *is_finished = false;
    FreePages free_pages;
    PendingDeletion pending = {0};
    for (int64_t budget = STEP_ROWS; budget > 0;) {
        if (!sql_select_one(database, SQL_SELECT_FREE_PAGES, FIELDS, &free_pages, error))
            return false;
        if (free_pages.count > FREE_PAGES_MAX)
            return vacuum_some(database, error);
        if (!sql_select_one(database, SQL_SELECT_PENDING_DELETION, PENDING_FIELDS, &pending,
                            error)) {
            *is_finished = free_pages.count <= STEP_PAGES;
            return error->kind == ERROR_NONE && vacuum_some(database, error);
        }
        if (!delete_some(database, pending, &budget, error))
            return false;
    }
    return true;
}

void deletion_truncate_files(sqlite3 *database)
{
    sqlite3_busy_timeout(database, 0);
    sqlite3_wal_checkpoint_v2(database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(database, STORE_BUSY_TIMEOUT_MS);
}

bool deletion_is_pending(sqlite3 *database)
{
    return sql_select_one(database, SQL_SELECT_PENDING_DELETION, PENDING_FIELDS,
                          &(PendingDeletion){0}, &(Error){0});
}
