// The forms in which meshes and textures are stored and sent. They need no file parser or image
// decoder, so a recording does not depend on one. docs/meshes.md has their layout.
#pragma once

#include "common/base/error.h"
#include "common/scene/asset.h"

// No script has a NUL. The version follows in one byte.
#define COOKED_MESH_MAGIC "\0STmesh"
#define COOKED_TEXTURE_MAGIC "\0STtexr"
#define COOKED_MAGIC_SIZE 7
#define COOKED_VERSION 1

#define COOKED_TRIANGLES_MAX 524288
#define COOKED_MATERIALS_MAX 1024
#define COOKED_COORDINATE_MAX 1e7
#define COOKED_UV_MAX 1e6

// Indices of UVs, normals and textures count from 1.
#define COOKED_NONE 0

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are copied as they are");

typedef struct CookedCounts {
    uint32_t vertices, uvs, normals, triangles, materials;
} CookedCounts;

typedef struct CookedTriangle {
    uint32_t vertices[3], uvs[3], normals[3];
    uint32_t material;
} CookedTriangle;

// Sets the asset's kind, and its mesh or texture, from its bytes, which may come from anyone. What
// is neither is a script. Call cooked_free even if this fails.
bool cooked_decode(Asset *asset, Error *error);
void cooked_free(Asset *asset);
