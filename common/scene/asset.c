#include "common/scene/asset.h"

#include "common/base/text.h"
#include "common/scene/skinning.h"

Asset *asset_set_find(const AssetSet *assets, const char *id)
{
    for (size_t i = 0; assets && i < assets->count; i++)
        if (text_equal(assets->items[i]->id, id))
            return assets->items[i];
    return NULL;
}

const Mesh *asset_set_find_mesh(const AssetSet *assets, const char *name)
{
    const Asset *asset = asset_set_find(assets, name);
    return asset ? asset->mesh : mesh_built_in(name);
}

const Texture *asset_set_find_texture(const AssetSet *assets, const char *name)
{
    const Asset *asset = asset_set_find(assets, name);
    return asset ? asset->texture : texture_built_in(name);
}

size_t asset_memory_bytes(const Asset *asset)
{
    // A stored texel has 3 bytes. Decoded it has 4, and its mipmaps add a third.
    size_t bytes = sizeof *asset + asset->bytes.capacity +
                   (asset->mesh || asset->texture ? 2 * (size_t)asset_expanded_bytes(asset) : 0);
    const Mesh *mesh = asset->mesh;
    if (!mesh)
        return bytes;
    size_t triangle_bytes = 2 * sizeof(Triangle) + (mesh->surfaces ? sizeof(Surface) : 0);
    return bytes + mesh->triangle_count * triangle_bytes + mesh->node_count * sizeof(MeshNode) +
           mesh_rig_bytes(mesh->rig);
}

int64_t asset_set_bytes(const AssetSet *assets)
{
    int64_t bytes = 0;
    array_for_each (asset, assets)
        bytes += asset_expanded_bytes(*asset);
    return bytes;
}
