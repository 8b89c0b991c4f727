// Reads a user's files into assets.
#pragma once

#include "common/asset/request.h"

#define IMPORT_SCRIPT_MAX_BYTES ((size_t)1024 * 1024)

// What reading a file found besides the asset. A zeroed one is empty.
typedef struct ImportNotes {
    Array(char *) warnings;
    // Every file that was read or looked for, the first included, under the folder. If one of them
    // changes, the asset may.
    Array(char *) paths;
    // The import failed only because the requested file is not there. One written at its path
    // would be inside the folder.
    bool is_missing;
} ImportNotes;

// Reads a script, an OBJ file with its materials and textures, or a PNG or JPEG image. No path or
// link may lead outside `folder`. The caller holds the result. Messages name files as they are
// under the folder.
Asset *import_asset(const char *folder, const AssetRequest *request, ImportNotes *notes,
                    Error *error);
void import_notes_free(ImportNotes *notes);
