// The teams of a match's pawns. An episode has only its own, so they come from the others' rows.
#pragma once

#include "client/dataset/read/loaded_episode.h"

// The team on which each pawn ended. It is 0 for none, and if the source lacks the pawn's episode.
typedef struct MatchTeams {
    uint8_t of_pawn[WORLD_PAWNS_MAX];
} MatchTeams;

// A replay or a branch has its parent's teams. Any thread may call it.
bool match_teams_read(const Source *source, const EpisodeRow *row, MatchTeams *teams, Error *error);

// A bundle or a folder cannot be searched by match, so the rows of all its episodes are read once.
typedef struct TeamIndex TeamIndex;

TeamIndex *team_index_create(void);
void team_index_destroy(TeamIndex *index);
// In source.c, which keeps one for each source.
TeamIndex *source_team_index(const Source *source);
