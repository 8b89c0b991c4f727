// A bounded sample of the episodes' paths, with a map for each scenario, and every path of the
// first few matches.
#pragma once

#include "client/dataset/report/section.h"

typedef struct Trajectories {
    json_t *maps, *match_maps; // a list, and an object by match id
    size_t stride, episodes;
    int64_t seen[MODE_COUNT][END_REASON_COUNT];
} Trajectories;

// The count spreads the sample over the whole source. The caller releases the maps.
Trajectories trajectories_start(size_t episode_count);
void trajectories_add(Trajectories *paths, const Episode *episode);
