// What is seen at a moment between two frames. `share` runs from 0 to 1.
#pragma once

#include "common/scene/snapshot.h"

// The angles turn the short way.
Camera camera_between(Camera from, Camera to, double share);

// Makes `copy`, which starts zeroed, look like `scene`. Free it with scene_free.
void scene_copy_look(Scene *copy, const Scene *scene);

// Returns `from`, or else `scratch` with its actors on their way. An actor that jumps, appears or
// changes its look does so only when `to` is reached. Free `scratch` with scene_free.
const Scene *scene_between(const Scene *from, const Scene *to, double share, Scene *scratch);
