// A course seen from above, as it was built.
#pragma once

#include <jansson.h>

#include "common/store/episode.h"

// The seed, the goal and the visible actors, each with four corners as x, y. Null if the episode
// has no scene.
json_t *outline_json(const Episode *episode);

// As [x, y], to a millimetre.
json_t *outline_point_json(Vec3 position_cm);
