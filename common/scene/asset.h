// Scripts, meshes and textures from files, content-addressed and reference-counted. An asset never
// changes. common/asset makes and frees them, and scenes only borrow.
#pragma once

#include <stdatomic.h>

#include "common/base/array.h"
#include "common/model/asset_request.h"
#include "common/scene/mesh.h"
#include "common/scene/texture.h"

#define ASSET_MAX_BYTES ((size_t)64 * 1024 * 1024)
#define WORLD_ASSETS_MAX_BYTES (1024LL * 1024 * 1024)

typedef struct Asset {
    char id[ASSET_ID_SIZE]; // the SHA-256 of `bytes`, and the name of its mesh or texture
    AssetKind kind;
    Bytes bytes;                    // as it is stored and sent; a script's are its file's
    Mesh *mesh;                     // only of a mesh
    Texture *texture;               // only of a texture
    Array(Texture *) mesh_textures; // which the mesh's materials borrow
    size_t instanced_bytes;         // about how much longer `bytes` would be without instances
    atomic_int reference_count;
} Asset;

// Holds each of its assets once. A zeroed one is empty.
typedef Array(Asset *) AssetSet;

// About what it takes in memory, with its decoded mesh and textures.
size_t asset_memory_bytes(const Asset *asset);

// What counts toward the limits on all the assets of a world or an episode. Instances count as
// copies, because that is what they cost to decode.
static inline int64_t asset_expanded_bytes(const Asset *asset)
{
    return (int64_t)asset->bytes.count + (int64_t)asset->instanced_bytes;
}

// The sum of those.
int64_t asset_set_bytes(const AssetSet *assets);

// Each returns NULL if there is none, and takes NULL for an empty set. Meshes and textures may also
// be built in.
Asset *asset_set_find(const AssetSet *assets, const char *id);
const Mesh *asset_set_find_mesh(const AssetSet *assets, const char *name);
const Texture *asset_set_find_texture(const AssetSet *assets, const char *name);
