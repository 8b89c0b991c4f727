#include "common/asset/import.h"

#include <stdarg.h>
#include <stdio.h>

#include "common/asset/asset_cache.h"
#include "common/asset/mtl.h"
#include "common/asset/obj.h"
#include "common/base/text.h"

#define WARNINGS_MAX 32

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
    ImportedImage picture;
    if (image_import_read(folder, path, ASSET_MAX_BYTES, &picture, error) != IMAGE_IMPORT_READ)
        return false;
    picture_cook(&picture, cooked);
    free(picture.rgb);
    return true;
}

static bool cook(ConfinedDir *folder, const AssetRequest *request, Bytes *cooked, Error *error)
{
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

void import_warn(ImportNotes *notes, const char *format, ...)
{
    char text[ERROR_MESSAGE_MAX] = "there are more warnings than these";
    if (notes->warnings.count > WARNINGS_MAX)
        return;
    va_list arguments;
    va_start(arguments, format);
    if (notes->warnings.count < WARNINGS_MAX)
        vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    text_make_printable(text);
    array_push(&notes->warnings, text_duplicate(text));
}

void import_notes_free(ImportNotes *notes)
{
    array_for_each (warning, &notes->warnings)
        free(*warning);
    array_for_each (path, &notes->paths)
        free(*path);
    array_free(&notes->warnings);
    array_free(&notes->paths);
    array_free(&notes->materials);
    *notes = (ImportNotes){0};
}
