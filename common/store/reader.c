#include "common/store/reader.h"

#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "common/store/statement.h"
#include "common/store/statements.sql.h"
#include "common/store/stored_rows.h"

bool reader_episode(sqlite3 *database, const char *episode_id, EpisodeRow *episode, Error *error)
{
    EpisodeRow wanted = {0};
    TEXT_COPY(wanted.episode_id, episode_id);
    Statement query;
    bool found = statement_prepare(&query, database, SQL_SELECT_EPISODE, EPISODE_FIELDS, error);
    if (found) {
        statement_bind(&query, &wanted);
        found = statement_next(&query, episode, error);
    }
    statement_finalize(&query);
    if (!found && error->kind == ERROR_NONE)
        return error_input(error, "there is no episode %s", episode_id);
    return found;
}

// Leaves out an asset that is missing or damaged, for whoever needs it to notice.
static void read_asset(Statement *query, const InfluenceRow *row, AssetSet *assets, Error *error)
{
    Asset *asset = asset_cache_find(row->asset_id);
    statement_bind(query, row);
    if (!asset && statement_next(query, &(InfluenceRow){0}, error)) {
        const uint8_t *data = sqlite3_column_blob(query->handle, 0);
        asset =
            asset_create((Span){data, (size_t)sqlite3_column_bytes(query->handle, 0)}, &(Error){0});
    }
    sqlite3_reset(query->handle);
    if (asset && text_equal(asset->id, row->asset_id))
        asset_set_add(assets, asset);
    asset_release(asset);
}

bool reader_last_of_match(sqlite3 *database, const char *match_id, EpisodeRow *episode,
                          Error *error)
{
    EpisodeRow wanted = {0};
    TEXT_COPY(wanted.match_id, match_id);
    *episode = (EpisodeRow){0};
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_LAST_OF_MATCH, EPISODE_FIELDS, error)) {
        statement_bind(&query, &wanted);
        statement_next(&query, episode, error);
    }
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

bool reader_influences(sqlite3 *database, Episode *episode, Error *error)
{
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_INFLUENCES, INFLUENCE_FIELDS, error)) {
        statement_set_episode(&query, episode->row.episode_key);
        for (InfluenceRow row = {0}; statement_next(&query, &row, error);)
            array_push(&episode->influences, row);
    }
    statement_finalize(&query);
    if (error->kind != ERROR_NONE)
        return false;
    Statement lookup;
    statement_prepare(&lookup, database, SQL_SELECT_ASSET, INFLUENCE_FIELDS, error);
    array_for_each (row, &episode->influences)
        if (row->asset_id[0] && error->kind == ERROR_NONE)
            read_asset(&lookup, row, &episode->assets, error);
    statement_finalize(&lookup);
    return error->kind == ERROR_NONE;
}

bool reader_scene(sqlite3 *database, Episode *episode, Error *error)
{
    Statement query;
    if (statement_prepare(&query, database, SQL_SELECT_SCENE, EPISODE_FIELDS, error)) {
        statement_bind(&query, &episode->row);
        if (statement_next(&query, &episode->row, error)) {
            const void *data = sqlite3_column_blob(query.handle, 0);
            bytes_append(&episode->scene, data, (size_t)sqlite3_column_bytes(query.handle, 0));
        }
    }
    statement_finalize(&query);
    return error->kind == ERROR_NONE;
}

bool reader_open_episode(ConnectionPool *pool, const char *episode_id, Episode *episode,
                         Error *error)
{
    *episode = (Episode){0};
    StoreConnection *connection = connection_borrow(pool, error);
    if (!connection)
        return false;
    sqlite3 *database = connection_database(connection);
    bool ok = reader_episode(database, episode_id, &episode->row, error) &&
              reader_influences(database, episode, error) && reader_scene(database, episode, error);
    connection_return(connection);
    if (ok)
        episode->source = stored_rows_open(pool, &episode->row);
    return ok;
}

bool reader_open_episode_on(sqlite3 *database, const char *episode_id, Episode *episode,
                            Error *error)
{
    ConnectionPool *pool = connection_pool_wrap(database);
    bool ok = reader_open_episode(pool, episode_id, episode, error);
    connection_pool_release(pool);
    return ok;
}
