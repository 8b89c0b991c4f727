// Reads a user's files into assets.
#pragma once

#include "common/asset/import_notes.h"
#include "common/asset/request.h"

#define IMPORT_SCRIPT_MAX_BYTES ((size_t)1024 * 1024)

// Reads a script, an OBJ file with its materials and textures, or an image. No path or
// link may lead outside `folder`. The caller holds the result. Messages name files as they are
// under the folder.
Asset *import_asset(const char *folder, const AssetRequest *request, ImportNotes *notes,
                    Error *error);
