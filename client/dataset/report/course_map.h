// The report's top-down maps: a course's actors, and the paths through it.
#pragma once

#include <jansson.h>

#include "client/dataset/report/sections.h"
#include "common/store/episode.h"

// As it was built: the seed, any goal and the visible actors, each with four corners as x, y. Null
// if the episode has no scene.
json_t *course_map_json(const Episode *episode);

// How its actors change over the episode's first frames, as [frame, id, actor], where the actor is
// null once it cannot be seen. Frames are skipped evenly if there would be too many. NULL on
// failure.
json_t *course_map_changes_json(const Episode *episode, int32_t frame_count, Error *error);

// As [x, y], to a millimetre.
json_t *course_map_point_json(Vec3 position_cm);

// A bounded sample of the episodes' paths, with a map for each scenario, and every path of the
// first few matches.
typedef struct Trajectories {
    json_t *maps, *match_maps; // a list, and an object by match id
    size_t stride, episodes;
    int64_t seen[MODE_COUNT][END_REASON_COUNT];
} Trajectories;

// The count spreads the sample over the whole source. The caller releases the maps.
Trajectories trajectories_start(size_t episode_count);
bool trajectories_add(Trajectories *paths, const Episode *episode, Error *error);
