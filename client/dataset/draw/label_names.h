// The names behind the values of `segmentation` and `semantic` images.
#pragma once

#include <jansson.h>

#include "common/model/camera_rig.h"
#include "common/store/episode_rows.h"

// Each is an object from a value, as text, to a name.
typedef struct LabelNames {
    json_t *segments; // null for a value that actors of different names have had in turn
    json_t *classes;
} LabelNames;

// Of what the rig may show in a range, which is zero for the whole episode. The episode is not
// foreign. Free the names if it succeeds.
bool label_names_read(const Episode *episode, FrameRange range, const CameraRig *rig,
                      LabelNames *names, Error *error);
void label_names_free(LabelNames *names);
