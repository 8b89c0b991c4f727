#include "common/store/withdrawal.h"

#include <errno.h>

#include "common/base/text.h"
#include "common/store/layout.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"
#include "common/store/store.h"
#include "common/store/study.sql.h"
#include "common/store/wastebin.h"

// Nothing else is written meanwhile.
#define READERS_WAIT_MS 3000

typedef Array(EpisodeRow) EpisodeRows;

bool withdrawal_has(const Withdrawal *withdrawal, const char *episode_id)
{
    array_for_each (id, &withdrawal->episodes)
        if (text_equal(id->text, episode_id))
            return true;
    return false;
}

void withdrawal_add(Withdrawal *withdrawal, const char *episode_id)
{
    EpisodeId id;
    TEXT_COPY(id.text, episode_id);
    if (!withdrawal_has(withdrawal, id.text))
        array_push(&withdrawal->episodes, id);
}

bool withdrawal_bars(sqlite3 *database, const EpisodeRow *episode, bool *is_barred, Error *error)
{
    *is_barred = false;
    if (!episode->round.study[0])
        return true;
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_WITHDRAWN, EPISODE_FIELDS, error)) {
        statement_bind(&query, episode);
        *is_barred = statement_next(&query, &(EpisodeRow){0}, error);
    }
    statement_finalize(&query);
    return *is_barred || error->kind == ERROR_NONE;
}

static bool find_episodes(sqlite3 *database, const Withdrawal *withdrawal, const EpisodeRow *owner,
                          EpisodeRows *found, Error *error)
{
    Bytes known = {0};
    bytes_append_text(&known, "[null");
    array_for_each (id, &withdrawal->episodes)
        bytes_format(&known, ",\"%s\"", id->text);
    array_push(&known, ']');
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_PARTICIPANTS_EPISODES, EPISODE_FIELDS,
                          error)) {
        statement_bind(&query, owner);
        sqlite3_bind_text(query.handle, sqlite3_bind_parameter_index(query.handle, "$known"),
                          (const char *)known.items, (int)known.count, SQLITE_STATIC);
        for (EpisodeRow episode = {0}; statement_next(&query, &episode, error);)
            array_push(found, episode);
    }
    statement_finalize(&query);
    array_free(&known);
    return error->kind == ERROR_NONE;
}

// The images go first: once the rows are gone, nothing says whose they were.
static bool erase(sqlite3 *database, const char *store, const EpisodeRow *episode, Error *error)
{
    wastebin_take(store, episode->episode_id);
    const Path folders[] = {layout_episode_folder(store, episode->episode_id),
                            path_format(store, STORE_ORPHANS "/%s", episode->episode_id)};
    for (size_t i = 0; i < COUNT_OF(folders) && layout_is_episode_id(episode->episode_id); i++)
        if (!folder_remove(folders[i].text))
            return error_failed(error, "cannot remove %s: %s", folders[i].text, strerror(errno));
    return sql_run(database, SQL_DELETE_EPISODE, EPISODE_FIELDS, episode, error);
}

bool withdrawal_erase(sqlite3 *database, Withdrawal *withdrawal, Error *error)
{
    EpisodeRow owner = {0};
    TEXT_COPY(owner.client_name, withdrawal->participant);
    EpisodeRows found = {0};
    bool ok = sql_run(database, SQL_MARK_WITHDRAWN, EPISODE_FIELDS, &owner, error) &&
              find_episodes(database, withdrawal, &owner, &found, error);
    array_for_each (episode, &found) {
        withdrawal_add(withdrawal, episode->episode_id);
        if (ok && episode->status != STATUS_RECORDING)
            ok = erase(database, withdrawal->store, episode, error);
    }
    withdrawal->found = found.count;
    array_free(&found);
    return ok;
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
                            "the database could not be written anew, which needs free space of "
                            "twice its size on the store's disk: %s",
                            error->message);
    return result == SQLITE_OK ||
           (result == SQLITE_BUSY ? error_failed(error, "another program is reading the store")
                                  : sql_failed(database, error));
}
