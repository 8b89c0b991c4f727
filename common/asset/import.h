// Reads a user's files into assets.
#pragma once

#include "common/asset/import_notes.h"
#include "common/asset/request.h"

#define IMPORT_SCRIPT_MAX_BYTES ((size_t)1024 * 1024)

// Of the files' bytes and the images' pixels together.
#define IMPORT_QUICK_MAX ((size_t)2 * 1024 * 1024)

// Reads a script, a mesh with its materials and textures, or an image. No path or link may lead
// outside `folder`. The caller holds the result. Messages name files as they are under the folder.
Asset *import_asset(const char *folder, const AssetRequest *request, ImportNotes *notes,
                    Error *error);
// The same, but it fails with notes->is_postponed for a glTF or FBX file, or past IMPORT_QUICK_MAX.
Asset *import_asset_if_quick(const char *folder, const AssetRequest *request, ImportNotes *notes,
                             Error *error);
