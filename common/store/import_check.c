#include "common/store/import_check.h"

#include "common/base/text.h"
#include "common/store/episode_digest.h"
#include "common/store/episode_rows.h"
#include "common/store/lineage.h"
#include "common/store/reader.h"

// Leaves `stored` zeroed if there is no such episode.
static bool read_if_there(ConnectionPool *pool, const char *episode_id, Episode *stored,
                          Error *error)
{
    return reader_open_episode(pool, episode_id, stored, error) || error->kind == ERROR_INPUT;
}

// A deleted episode, or an import that was cut short, can leave rows beyond those of the match's
// longest episode. This moves `until` past those before `end`.
static bool find_later_rows(const Episode *longest, int32_t *until, int32_t end, Error *error)
{
    RowBatch rows = {0};
    bool ok = true;
    for (FrameRange left = {*until, end}; ok && left.first < left.end;) {
        ok = episode_read_match(longest, MATCH_ACTORS | MATCH_ACTIONS, &left, &rows, error);
        if (rows.actors.count > 0)
            *until = MAX(*until, rows.actors.items[rows.actors.count - 1].world_frame + 1);
        if (rows.actions.count > 0)
            *until = MAX(*until, rows.actions.items[rows.actions.count - 1].world_frame + 1);
    }
    row_batch_free(&rows);
    return ok;
}

// The episodes of a match share its rows, so an imported one that disagreed with them would change
// stored episodes, or be changed itself.
static bool check_against_match(ConnectionPool *pool, const Episode *episode,
                                const char *longest_id, ImportCheck *check, int32_t *until,
                                Error *error)
{
    Episode longest;
    bool ok = reader_open_episode(pool, longest_id, &longest, error);
    int32_t end = episode_match_range(episode).end;
    *until = MIN(end, episode_match_range(&longest).end);
    bool is_same = episode_influences_are_same(episode, &longest, *until);
    ok = ok && (!is_same || (find_later_rows(&longest, until, end, error) &&
                             episode_match_is_same(episode, &longest, *until, &is_same, error)));
    if (!is_same)
        *check = IMPORT_CHECK_OTHER_MATCH;
    episode_free(&longest);
    return ok;
}

bool import_check_of_episode(ConnectionPool *pool, const Episode *episode, ImportCheck *check,
                             int32_t *stored_until, Error *error)
{
    *stored_until = INT32_MIN;
    StoreConnection *connection = connection_borrow(pool, error);
    if (!connection)
        return false;
    sqlite3 *database = connection_database(connection);
    Withdrawn withdrawn;
    EpisodeRow longest = {0};
    bool is_read = lineage_check_episode(database, episode, &withdrawn, error) &&
                   (!episode->row.match_id[0] ||
                    reader_last_of_match(database, episode->row.match_id, &longest, error));
    connection_return(connection);
    if (!is_read)
        return false;
    Episode stored;
    bool is_same = false;
    bool ok = read_if_there(pool, episode->row.episode_id, &stored, error) &&
              (!stored.row.episode_key || episode_is_same(episode, &stored, &is_same, error));
    *check = withdrawn != WITHDRAWN_NO ? IMPORT_CHECK_WITHDRAWN
             : !stored.row.episode_key ? IMPORT_CHECK_GRANTED
             : is_same                 ? IMPORT_CHECK_ALREADY_THERE
                                       : IMPORT_CHECK_OTHER_EPISODE;
    episode_free(&stored);
    if (!ok || *check != IMPORT_CHECK_GRANTED || !longest.episode_id[0])
        return ok;
    return check_against_match(pool, episode, longest.episode_id, check, stored_until, error);
}

bool import_check_of_images(ConnectionPool *pool, const Episode *episode, uint64_t replaces,
                            ImportCheck *check, Error *error)
{
    Episode stored;
    bool is_same = false;
    bool ok = read_if_there(pool, episode->row.episode_id, &stored, error) &&
              (!stored.row.episode_key || episode_is_same(episode, &stored, &is_same, error));
    uint64_t images = 0, offered = 0;
    ok =
        ok && (!is_same || (episode_images_hash(&stored, &images, error) &&
                            (images == replaces || episode_images_hash(episode, &offered, error))));
    if (!stored.row.episode_key)
        *check = IMPORT_CHECK_DELETED;
    else if (!is_same)
        *check = IMPORT_CHECK_OTHER_EPISODE;
    else if (images != replaces && images != offered)
        *check = IMPORT_CHECK_OTHER_IMAGES;
    else
        *check = IMPORT_CHECK_GRANTED;
    episode_free(&stored);
    return ok;
}

bool import_check_is_ok(ImportCheck check, const char *store, const char *episode_id, Error *error)
{
    switch (check) {
    case IMPORT_CHECK_GRANTED:
    case IMPORT_CHECK_ALREADY_THERE:
        break;
    case IMPORT_CHECK_OTHER_EPISODE:
        return error_failed(error,
                            "%s has a different episode with this id, which is left as it is. To "
                            "replace it, first run: simtrace delete %s %s",
                            store, store, episode_id);
    case IMPORT_CHECK_OTHER_MATCH:
        return error_failed(error,
                            "%s has a match with the same id, in which the actors move "
                            "differently. Import the episode into another store",
                            store);
    case IMPORT_CHECK_WITHDRAWN:
        return error_failed(
            error, "it holds the actions of someone who has withdrawn from a study of %s", store);
    case IMPORT_CHECK_DELETED:
        return error_failed(error, "it has been deleted from %s meanwhile", store);
    case IMPORT_CHECK_DISTURBED:
        return error_failed(error, "deletions from %s kept interrupting it. Try again", store);
    case IMPORT_CHECK_OTHER_IMAGES:
        return error_failed(error, "another command has changed its images meanwhile. Try again");
    }
    return true;
}
