#include "common/asset/import.h"

#include <stdio.h>

#include "common/asset/asset_cache.h"
#include "common/asset/importer_process.h"
#include "common/asset/mtl.h"
#include "common/asset/obj.h"
#include "common/base/text.h"

static bool cook_mesh(ConfinedDir *folder, const AssetRequest *request, Bytes *cooked, Error *error)
{
    Model model = {0};
    bool ok =
        obj_read(folder, request, &model, error) && mtl_read(folder, request->path, &model, error);
    if (ok)
        model_cook(&model, cooked);
    folder->was_missing &= model.triangles.count == 0; // else it was only a texture
    model_free(&model);
    return ok &&
           (cooked->count <= ASSET_MAX_BYTES ||
            error_input(error,
                        "%s: takes %.1f MiB with its textures, and the limit is %zu. "
                        "Decimate the mesh, or scale the textures down",
                        request->path, (double)cooked->count / (1 << 20), ASSET_MAX_BYTES >> 20));
}

static bool cook_texture(ConfinedDir *folder, const char *path, Bytes *cooked, Error *error)
{
    ImportedImage image;
    if (image_import_read(folder, path, ASSET_MAX_BYTES, &image, error) != IMAGE_IMPORT_READ)
        return false;
    image_cook(&image, cooked);
    free(image.rgb);
    return true;
}

static bool cook(ConfinedDir *folder, const AssetRequest *request, Bytes *cooked, Error *error)
{
    if (request->kind == ASSET_MESH && importer_handles(request->path))
        return importer_cook(folder, request, cooked, error);
    if (request->kind == ASSET_MESH)
        return cook_mesh(folder, request, cooked, error);
    if (request->kind == ASSET_TEXTURE)
        return cook_texture(folder, request->path, cooked, error);
    return confined_dir_read_file(folder, request->path, IMPORT_SCRIPT_MAX_BYTES, cooked, error);
}

static Asset *create(const AssetRequest *request, Span cooked, Error *error)
{
    Asset *asset = asset_create(cooked, error);
    if (asset && asset->kind == request->kind)
        return asset;
    if (asset)
        error_set(error, ERROR_INPUT, "is not a %s", ASSET_KIND_NAMES[request->kind]);
    error_set(error, ERROR_INPUT, "%s: %s", request->path, error->message);
    asset_release(asset);
    return NULL;
}

Asset *import_asset(const char *folder_path, const AssetRequest *request, ImportNotes *notes,
                    Error *error)
{
    ConfinedDir folder;
    notes->is_missing = false;
    notes->materials.count = 0;
    if (!confined_dir_open(&folder, folder_path, notes, error)) {
        error_set(error, ERROR_INPUT, "%s: %s", request->path, error->message);
        return NULL;
    }
    Bytes cooked = {0};
    Error cause = {0}; // a warning's cause is not the caller's error
    Asset *asset = cook(&folder, request, &cooked, &cause)
                       ? create(request, bytes_span(&cooked), &cause)
                       : NULL;
    if (!asset) {
        *error = cause;
        notes->is_missing = folder.was_missing;
    }
    array_free(&cooked);
    return asset;
}
