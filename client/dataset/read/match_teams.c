#include "client/dataset/read/match_teams.h"

#include <pthread.h>

#include "client/dataset/read/match_teams.sql.h"
#include "client/dataset/read/query.h"
#include "client/dataset/read/source.h"
#include "common/base/text.h"

// Parents can form a loop in a damaged source.
#define ANCESTORS_MAX 1000

typedef struct TeamMember {
    char match_id[ID_SIZE];
    int32_t pawn, team;
} TeamMember;

struct TeamIndex {
    pthread_mutex_t mutex;
    bool is_filled;
    Array(TeamMember) members;
};

TeamIndex *team_index_create(void)
{
    TeamIndex *index = memory_new(1, sizeof *index);
    pthread_mutex_init(&index->mutex, NULL);
    return index;
}

void team_index_destroy(TeamIndex *index)
{
    pthread_mutex_destroy(&index->mutex);
    array_free(&index->members);
    free(index);
}

// The row may not have been checked.
static void set_team(MatchTeams *teams, int32_t pawn, int32_t team)
{
    if (pawn >= 0 && pawn < WORLD_PAWNS_MAX && team >= 0 && team <= TEAMS_MAX)
        teams->of_pawn[pawn] = (uint8_t)team;
}

// In a source of its own, because the other players need not be among the chosen episodes.
static bool fill_index(TeamIndex *index, const char *path, Error *error)
{
    Source all;
    LoadedEpisode loaded = {0};
    const EpisodeRow *row = &loaded.episode.row;
    index->is_filled = source_open_ignoring_nested(&all, path, (EpisodeFilter){0}, error);
    for (size_t i = 0; index->is_filled && i < all.names.count; i++) {
        if (!source_read_row(&all, all.names.items[i], &loaded) || row->team == 0)
            continue;
        TeamMember member = {.pawn = row->pawn, .team = row->team};
        TEXT_COPY(member.match_id, row->match_id);
        array_push(&index->members, member);
    }
    loaded_episode_free(&loaded);
    source_close(&all);
    return index->is_filled;
}

static bool read_from_index(const Source *source, const char *match_id, MatchTeams *teams,
                            Error *error)
{
    TeamIndex *index = source_team_index(source);
    pthread_mutex_lock(&index->mutex);
    bool ok = index->is_filled || fill_index(index, source->path, error);
    array_for_each (member, &index->members)
        if (text_equal(member->match_id, match_id))
            set_team(teams, member->pawn, member->team);
    pthread_mutex_unlock(&index->mutex);
    return ok;
}

static bool read_from_store(ConnectionPool *pool, const char *match_id, MatchTeams *teams,
                            Error *error)
{
    StoreConnection *connection = connection_borrow(pool, error);
    if (!connection)
        return false;
    sqlite3_stmt *query =
        query_prepare(connection_database(connection), error, SQL_MATCH_TEAMS, match_id);
    while (query && query_step(query, error))
        set_team(teams, sqlite3_column_int(query, 0), sqlite3_column_int(query, 1));
    bool ok = query && error->kind == ERROR_NONE;
    sqlite3_finalize(query);
    connection_return(connection);
    return ok;
}

// The oldest ancestor that the source has, or else the row itself.
static EpisodeRow find_original(const Source *source, const EpisodeRow *row)
{
    EpisodeRow original = *row;
    LoadedEpisode parent = {0};
    for (int i = 0; i < ANCESTORS_MAX && source_has(source, original.parent_episode_id) &&
                    source_read_row(source, original.parent_episode_id, &parent);
         i++)
        original = parent.episode.row;
    loaded_episode_free(&parent);
    return original;
}

bool match_teams_read(const Source *source, const EpisodeRow *row, MatchTeams *teams, Error *error)
{
    *teams = (MatchTeams){0};
    EpisodeRow original = find_original(source, row);
    ConnectionPool *pool = source_store_pool(source);
    return pool ? read_from_store(pool, original.match_id, teams, error)
                : read_from_index(source, original.match_id, teams, error);
}
