// A glTF or FBX file as assimp has read it.
#pragma once

#include "common/importer/axes.h"

typedef struct SourceScene {
    const struct aiScene *scene;
    FileAxes axes;
    bool is_gltf;
} SourceScene;
