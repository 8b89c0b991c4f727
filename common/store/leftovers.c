#include "common/store/leftovers.h"

#include <dirent.h>

#include "common/base/text.h"
#include "common/store/deletion.h"
#include "common/store/import_parts.h"
#include "common/store/layout.h"
#include "common/store/leftovers.sql.h"
#include "common/store/lineage.h"
#include "common/store/match_deletion.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"

typedef struct OwnedTable {
    const char *name, *column, *owner;
    const char *keys; // for a view, the table that has the values of its column
} OwnedTable;

// Each comes after its owner.
static const OwnedTable TABLES[] = {
    {"frame_data", "row_key", "episodes"},
    {"event_data", "row_key", "episodes"},
    {"capture_rows", "episode_key", "episodes"},
    {"actor_frames", "match_id", "episodes", "match_segments"},
    {"influences", "match_id", "episodes"},
    {"match_actions", "match_id", "episodes", "match_segments"},
    {"scenes", "scene_hash", "episodes"},
    {"assets", "asset_id", "influences"},
};

typedef struct Sql {
    char text[1024];
} Sql;

static Sql over_leftovers(const char *verb, const OwnedTable *table)
{
    Sql sql;
    if (text_equal(table->column, "row_key"))
        TEXT_FORMAT(sql.text,
                    "%4$s FROM %1$s WHERE %2$s IN (" SQL_OWNERLESS_ROW_KEYS ") " SQL_AND_NOT_SHARED,
                    table->name, table->column, table->owner, verb);
    else
        TEXT_FORMAT(sql.text, "%4$s FROM %5$s WHERE %2$s IN (" SQL_OWNERLESS_VALUES ")",
                    table->keys ? table->keys : table->name, table->column, table->owner, verb,
                    table->name);
    return sql;
}

static bool count_leftovers(sqlite3 *database, const OwnedTable *table, LeftoverRows *rows,
                            Error *error)
{
    static const Field FIELDS[] = {FIELD(LeftoverRows, count), {0}};
    Sql sql = over_leftovers("SELECT count(*) AS count", table);
    Statement query;
    bool ok = statement_prepare(&query, database, sql.text, FIELDS, error) &&
              statement_next(&query, rows, error);
    statement_finalize(&query);
    return ok;
}

bool leftovers_count_rows(sqlite3 *database, LeftoverRows *rows, Error *error)
{
    *rows = (LeftoverRows){0};
    bool is_importing, ok = unfinished_import_stands(database, &is_importing, error);
    bool is_changing = is_importing || deletion_is_pending(database);
    for (size_t i = 0; ok && !is_changing && i < COUNT_OF(TABLES); i++) {
        LeftoverRows own = {0};
        ok = count_leftovers(database, &TABLES[i], &own, error);
        size_t length = strlen(rows->tables);
        if (own.count > 0)
            text_format(rows->tables + length, sizeof rows->tables - length, "%s%s",
                        length ? ", " : "", TABLES[i].name);
        rows->count += own.count;
    }
    return ok;
}

bool leftovers_delete_rows(sqlite3 *database, int64_t *count, Error *error)
{
    *count = 0;
    bool ok = lineage_fingerprint_deleted(database, error);
    for (size_t i = 0; ok && i < COUNT_OF(TABLES); i++) {
        const OwnedTable *table = &TABLES[i];
        LeftoverRows viewed = {0};
        ok = table->keys
                 ? count_leftovers(database, table, &viewed, error)
                 : sql_run(database, over_leftovers("DELETE", table).text, NULL, NULL, error);
        *count += table->keys ? viewed.count : sqlite3_changes(database);
    }
    return ok && match_delete_all_unused(database, error) &&
           sql_run(database, SQL_DELETE_OWNERLESS_BOOKKEEPING, NULL, NULL, error);
}

bool leftovers_find_folders(sqlite3 *database, const char *store, EpisodeIds *ids, Error *error)
{
    static const Field FIELDS[] = {FIELD_AS("episode_id", EpisodeId, text), {0}};
    Statement query;
    bool ok = statement_prepare(&query, database, SQL_SELECT_EPISODE_EXISTS, FIELDS, error);
    DIR *folder = opendir(path_join(store, STORE_EPISODES).text);
    for (const struct dirent *entry; ok && folder && (entry = readdir(folder));) {
        EpisodeId id;
        if (!layout_is_episode_id(entry->d_name) || !TEXT_COPY(id.text, entry->d_name))
            continue;
        statement_bind(&query, &id);
        if (statement_next(&query, &id, error))
            continue;
        ok = error->kind == ERROR_NONE;
        if (ok)
            array_push(ids, id);
    }
    if (folder)
        closedir(folder);
    statement_finalize(&query);
    return ok;
}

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
