// Divides episodes among the splits by the people in them, so that no person is on two sides
// (docs/reference/exports.md). It does no I/O.
#pragma once

#include "client/dataset/split/split.h"
#include "common/model/rows.h"

// Who played an episode, and which other episodes show in it. It owns the texts.
typedef struct Lineage {
    char *episode_id, *match_id;
    char *parent_episode_id; // empty if it has none
    char *participant;       // NULL for a replay, and for a bot that was given no name
    bool is_replay;
    Placement *placement;
} Lineage;

Lineage lineage_of(const EpisodeRow *row);
void lineage_free(Lineage *lineage);

// Takes all the episodes of a source, and reorders the list. Sets the placement of each that has
// a person in it: its own player, another of its match, or anyone who is in its parent. Returns
// false if the source has no participant.
bool split_place_by_participant(const SplitOptions *options, Lineage *episodes, size_t count);
