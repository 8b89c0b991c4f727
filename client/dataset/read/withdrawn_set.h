// The episodes of withdrawn participants that a reader has left out so far. The store that they
// withdrew from may never have held some, so it cannot recognise the descendants of those.
#pragma once

#include "common/base/map.h"
#include "common/store/episode.h"

// A zeroed one is empty. Give it each episode after its parent, which is the order of their ids.
typedef struct WithdrawnSet {
    Map keys; // the hashes of ids and of fingerprints
} WithdrawnSet;

void withdrawn_set_add(WithdrawnSet *set, const Episode *episode);

// Whether the episode is a replay or a branch of one in the set. Its actions decide only if its
// parent is not at hand.
bool withdrawn_set_has_original(const WithdrawnSet *set, const Episode *episode,
                                bool has_parent_at_hand);

void withdrawn_set_free(WithdrawnSet *set);
