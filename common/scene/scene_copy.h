// Deep copies of scenes, as common/base/unshare.h makes them. Meshes and textures stay borrowed.
#pragma once

#include "common/base/unshare.h"
#include "common/scene/scene.h"

static inline size_t scene_unshare(Scene *scene)
{
    return array_unshare(&scene->actors) + array_unshare(&scene->starts);
}
