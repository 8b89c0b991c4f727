// The forms in which meshes and textures are stored and sent. They need no file parser or image
// decoder, so a recording does not depend on one. docs/reference/meshes.md has their layout.
#pragma once

#include "common/base/error.h"
#include "common/scene/asset.h"

// No script has a NUL. The version follows in one byte.
#define COOKED_MESH_MAGIC "\0STmesh"
#define COOKED_TEXTURE_MAGIC "\0STtexr"
#define COOKED_MAGIC_SIZE 7
// The newest. What needs nothing of version 2 is written as version 1, and so keeps its id.
#define COOKED_MESH_VERSION 2
#define COOKED_TEXTURE_VERSION 1

#define COOKED_TRIANGLES_MAX 524288 // as stored, and again with every instance expanded
#define COOKED_MATERIALS_MAX 1024
#define COOKED_IMAGES_MAX (2 * COOKED_MATERIALS_MAX)
#define COOKED_COORDINATE_MAX 1e7
#define COOKED_UV_MAX 1e6

// Indices of UVs, normals and textures count from 1.
#define COOKED_NONE 0

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are");

typedef struct CookedCounts {
    uint32_t vertices, uvs, normals, triangles, materials;
} CookedCounts;

// In version 2 these follow the counts.
typedef struct CookedExtraCounts {
    uint32_t colors; // 0, or one for each triangle
    uint32_t instances, images;
    uint32_t rig_bytes; // of the last section. A mesh with a rig has instances.
} CookedExtraCounts;

// Of version 2.
typedef struct CookedMaterial {
    PackedColor color, emissive;
    uint32_t image, emissive_image;
    uint32_t alpha_cutoff, clamps;
} CookedMaterial;

typedef struct CookedTriangle {
    uint32_t vertices[3], uvs[3], normals[3];
    uint32_t material;
} CookedTriangle;

// Sets the asset's kind, and its mesh or texture, from its bytes, which may come from anyone. What
// is neither is a script. Call cooked_free even if this fails.
bool cooked_decode(Asset *asset, Error *error);
void cooked_free(Asset *asset);
