// Remembers the matches of a store whose rows have passed validation, so that a match's rows are
// checked once for all of its episodes. Any thread may use it.
#pragma once

#include "common/store/episode.h"

typedef struct PawnSummary {
    bool has_acted;
    int32_t first_world_frame;
    uint64_t inputs_hash;
} PawnSummary;

// What the rules for an episode need to know of its match's actions.
typedef struct MatchSummary {
    int32_t end_world_frame; // it covers the rows before this
    bool has_impossible_action;
    PawnSummary pawns[WORLD_PAWNS_MAX];
} MatchSummary;

typedef struct MatchCache MatchCache;

MatchCache *match_cache_create(void);
void match_cache_destroy(MatchCache *cache);

// Finds a summary that covers all of the episode's match rows, checked against the same scene and
// assets. Both do nothing if `cache` is NULL.
bool match_cache_find(MatchCache *cache, const Episode *episode, MatchSummary *summary);
void match_cache_add(MatchCache *cache, const Episode *episode, const MatchSummary *summary);
