// A glTF or FBX file as assimp has read it.
#pragma once

#include "common/importer/axes.h"

// A texture is sampled at the dot products of `u` and `v` with (U, V, 1) of that set of the mesh's
// UVs. V rises from the image's bottom, before and after.
typedef struct UvMapping {
    unsigned set;
    Vec3 u, v;
} UvMapping;

// What became of one of assimp's materials.
typedef struct MaterialUse {
    bool is_used, has_texture;
    uint16_t index; // in the model
    UvMapping mapping;
    bool is_masked; // glTF's MASK, in which the alpha of vertex colours counts too
} MaterialUse;

typedef struct SourceScene {
    const struct aiScene *scene;
    FileAxes axes;
    bool is_gltf;
    MaterialUse *material_uses; // one for each of the scene's, once materials.h has filled it
} SourceScene;
