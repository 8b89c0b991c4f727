#include "common/asset/import.h"

#include "common/asset/folder.h"
#include "common/asset/holding.h"

static bool cook(Folder *folder, const AssetRequest *request, Bytes *cooked, Error *error)
{
    if (request->kind != ASSET_SCRIPT)
        return error_input(error, "%s: only scripts can be read", request->path);
    bool ok = folder_read_file(folder, request->path, IMPORT_SCRIPT_MAX_BYTES, cooked, error);
    folder->notes->is_missing = folder->was_missing;
    return ok;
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
    Folder folder;
    notes->is_missing = false;
    if (!folder_open(&folder, folder_path, notes, error)) {
        error_set(error, ERROR_INPUT, "%s: %s", request->path, error->message);
        return NULL;
    }
    Bytes cooked = {0};
    Asset *asset =
        cook(&folder, request, &cooked, error) ? create(request, bytes_span(&cooked), error) : NULL;
    array_free(&cooked);
    return asset;
}

void import_notes_free(ImportNotes *notes)
{
    array_for_each (warning, &notes->warnings)
        free(*warning);
    array_for_each (path, &notes->paths)
        free(*path);
    array_free(&notes->warnings);
    array_free(&notes->paths);
    notes->is_missing = false;
}
