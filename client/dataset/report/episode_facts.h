// What the report's figures need to know about one episode, defined once for all of them.
#pragma once

#include "common/store/episode.h"

// An incomplete episode counts as that and nothing else, even if it has an end reason: exports
// leave it out, and its last frames may be the server's and not the player's.

// END_NONE if it is incomplete.
static inline EndReason episode_outcome(const EpisodeRow *row)
{
    return row->status == STATUS_COMPLETE ? row->ending.reason : END_NONE;
}

static inline const char *episode_outcome_name(const EpisodeRow *row)
{
    return row->status == STATUS_COMPLETE ? ending_name(&row->ending) : "incomplete";
}

static inline bool episode_succeeded(const EpisodeRow *row)
{
    return end_reason_is_natural(episode_outcome(row)) && ending_is_success(&row->ending);
}

// A replay or a branch of a match repeats play that is counted already.
static inline bool episode_is_player(const Episode *episode)
{
    return episode_is_shared(episode) && episode->row.frame_count > 0 &&
           !episode->row.parent_episode_id[0];
}

// The bot that the settings name, or else the mode. Branches are a kind of their own, since
// another player brought them part of the way.
void episode_player_kind(const EpisodeRow *row, char name[NAME_SIZE]);

// What a world gives its player to achieve. A rate of something that it lacks would read as
// failure.
typedef struct WorldAims {
    bool has_success; // a goal, or a script that may end an episode as a success
    bool has_targets; // a target or a character as it was built, or other pawns
} WorldAims;

WorldAims episode_world_aims(const Episode *episode);
