#include "server/daemon/layout_upgrade.h"

#include "common/archive/episode_layout.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

bool layout_upgrade_store(sqlite3 *database, Error *error)
{
    Statement next = {0}, update = {0};
    Episode cache = {0};
    bool ok =
        statement_prepare(&next, database, SQL_SELECT_WITHOUT_LAYOUT, EPISODE_FIELDS, error) &&
        statement_prepare(&update, database, SQL_UPDATE_LAYOUT, EPISODE_FIELDS, error) &&
        sql_run(database, "BEGIN", NULL, NULL, error);
    // An updated row leaves the query's index behind the cursor, which SQLite allows.
    for (EpisodeRow row = {0}; ok && statement_next(&next, &row, error);) {
        // An episode whose match is damaged must not hold up the others.
        if (episode_fill_stored_layout(database, &row, &cache, &(Error){0}))
            ok = statement_run(&update, &row, error);
    }
    ok = ok && error->kind == ERROR_NONE;
    statement_finalize(&next);
    statement_finalize(&update);
    episode_free(&cache);
    if (ok && sql_run(database, "COMMIT", NULL, NULL, error))
        return true;
    sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
    return false;
}
