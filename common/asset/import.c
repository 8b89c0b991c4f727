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
    bool ok = obj_read(folder, request, &model, error) &&
              mtl_read(folder, request->path, &model, error) &&
              model_cook_within_limits(&model, request->path, folder->notes, cooked, error);
    folder->was_missing &= model.triangles.count == 0; // else it was only a texture
    model_free(&model);
    return ok;
}

static bool cook_texture(ConfinedDir *folder, const char *path, Bytes *cooked, Error *error)
{
    ImportedImage image;
    if (image_import_read(folder, path, &image, error) != IMAGE_IMPORT_READ)
        return false;
    if (image.has_alpha)
        import_warn(folder->notes,
                    "%s: is drawn opaque. Only the materials of a mesh's file can have holes",
                    path);
    imported_image_drop_alpha(&image);
    imported_image_limit_sides(&image);
    if (image.halvings > 0)
        import_warn(folder->notes, "%s: is scaled down to %dx%d. The limit is %d a side", path,
                    image.width, image.height, TEXTURE_SIDE_MAX);
    image_cook(&image, cooked);
    free(image.pixels);
    return true;
}

static bool uses_importer(const AssetRequest *request)
{
    return request->kind == ASSET_MESH && importer_handles(request->path);
}

static bool cook(ConfinedDir *folder, const AssetRequest *request, Bytes *cooked, Error *error)
{
    if (uses_importer(request))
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

static Asset *import_within(size_t budget, const char *folder_path, const AssetRequest *request,
                            ImportNotes *notes, Error *error)
{
    ConfinedDir folder;
    notes->is_missing = notes->is_postponed = false;
    notes->materials.count = 0;
    if (!confined_dir_open(&folder, folder_path, notes, error)) {
        error_set(error, ERROR_INPUT, "%s: %s", request->path, error->message);
        return NULL;
    }
    folder.budget = budget;
    Bytes cooked = {0};
    Error cause = {0}; // a warning's cause is not the caller's error
    Asset *asset = cook(&folder, request, &cooked, &cause) && !folder.is_over_budget
                       ? create(request, bytes_span(&cooked), &cause)
                       : NULL;
    if (asset && asset->mesh && notes->materials.count != asset->mesh->material_count) {
        error_set(&cause, ERROR_FAILED, "%s: the importer's answer is damaged", request->path);
        asset_release(asset);
        asset = NULL;
    }
    if (!asset) {
        *error = cause;
        notes->is_missing = folder.was_missing;
        notes->is_postponed = folder.is_over_budget;
    }
    array_free(&cooked);
    return asset;
}

Asset *import_asset(const char *folder, const AssetRequest *request, ImportNotes *notes,
                    Error *error)
{
    return import_within(SIZE_MAX, folder, request, notes, error);
}

Asset *import_asset_if_quick(const char *folder, const AssetRequest *request, ImportNotes *notes,
                             Error *error)
{
    size_t budget = uses_importer(request) ? 0 : IMPORT_QUICK_MAX;
    return import_within(budget, folder, request, notes, error);
}
