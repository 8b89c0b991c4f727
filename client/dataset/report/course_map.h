// A course from above: its actors, and how they change.
#pragma once

#include <jansson.h>

#include "common/store/episode.h"

// As it was built: the seed, any goal and the visible actors, each with four corners as x, y. Null
// if the episode has no scene.
json_t *course_map_json(const Episode *episode);

// How its actors change over those frames of the episode, as [frame, id, actor], where the actor is
// null once it cannot be seen. Frames are skipped evenly if there would be too many. NULL on
// failure.
json_t *course_map_changes_json(const Episode *episode, FrameRange frames, Error *error);

// As [x, y], to a millimetre.
json_t *course_map_point_json(Vec3 position_cm);
