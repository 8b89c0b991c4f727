#include "common/store/missing_rows.h"

#include "common/store/missing_rows.sql.h"
#include "common/store/statement.h"

bool missing_rows_find(sqlite3 *database, EpisodeIds *ids, Error *error)
{
    static const Field FIELDS[] = {FIELD_AS("episode_id", EpisodeId, text), {0}};
    Statement query;
    bool ok = statement_prepare(&query, database, SQL_SELECT_EPISODES_MISSING_ROWS, FIELDS, error);
    for (EpisodeId id; ok && statement_next(&query, &id, error);)
        array_push(ids, id);
    statement_finalize(&query);
    return ok && error->kind == ERROR_NONE;
}
