#include "common/store/import_check.h"

#include "common/base/text.h"
#include "common/store/episode_digest.h"
#include "common/store/episode_rows.h"
#include "common/store/lineage.h"
#include "common/store/reader.h"

// Leaves `stored` zeroed if there is no such episode.
static bool read_if_there(sqlite3 *database, const char *episode_id, Episode *stored, Error *error)
{
    return reader_open_episode_on(database, episode_id, stored, error) ||
           error->kind == ERROR_INPUT;
}

// The episodes of a match share its rows in actor_frames and influences, so an imported one that
// disagreed with them would change episodes that are already stored.
static bool check_against_match(sqlite3 *database, const Episode *episode, ImportCheck *check,
                                Error *error)
{
    EpisodeRow longest;
    if (!reader_last_of_match(database, episode->row.match_id, &longest, error) ||
        !longest.episode_id[0])
        return error->kind == ERROR_NONE;

    Episode sibling;
    bool is_same = true;
    bool ok = reader_open_episode_on(database, longest.episode_id, &sibling, error) &&
              episode_match_is_same(
                  episode, &sibling,
                  MIN(episode_match_range(episode).end, episode_match_range(&sibling).end),
                  &is_same, error);
    if (!is_same)
        *check = IMPORT_CHECK_OTHER_MATCH;
    episode_free(&sibling);
    return ok;
}

bool import_check_of_episode(sqlite3 *database, const Episode *episode, ImportCheck *check,
                             Error *error)
{
    Withdrawn withdrawn;
    if (!lineage_check_episode(database, episode, &withdrawn, error))
        return false;
    Episode stored;
    bool is_same = false;
    bool ok = read_if_there(database, episode->row.episode_id, &stored, error) &&
              (!stored.row.episode_key || episode_is_same(episode, &stored, &is_same, error));
    *check = withdrawn != WITHDRAWN_NO ? IMPORT_CHECK_WITHDRAWN
             : !stored.row.episode_key ? IMPORT_CHECK_GRANTED
             : is_same                 ? IMPORT_CHECK_ALREADY_THERE
                                       : IMPORT_CHECK_OTHER_EPISODE;
    episode_free(&stored);
    if (!ok || *check != IMPORT_CHECK_GRANTED || !episode->row.match_id[0])
        return ok;
    return check_against_match(database, episode, check, error);
}

bool import_check_of_images(sqlite3 *database, const Episode *episode, uint64_t replaces,
                            ImportCheck *check, Error *error)
{
    Episode stored;
    bool is_same = false;
    bool ok = read_if_there(database, episode->row.episode_id, &stored, error) &&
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
    case IMPORT_CHECK_OTHER_IMAGES:
        return error_failed(error, "another command has changed its images meanwhile. Try again");
    }
    return true;
}
