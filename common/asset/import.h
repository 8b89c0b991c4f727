// Reads a user's files into assets.
#pragma once

#include "common/asset/request.h"

// What reading a file found besides the asset. A zeroed one is empty.
typedef struct ImportNotes {
    Array(char *) warnings;
    // Every file that was read or looked for, the first included, under the folder. If one of them
    // changes, the asset may.
    Array(char *) paths;
} ImportNotes;

// Reads a script, an OBJ file with its materials and textures, or a PNG or JPEG image. No path or
// link may lead outside `folder`. The caller holds the result. Messages name files as they are
// under the folder.
Asset *import_asset(const char *folder, const AssetRequest *request, ImportNotes *notes,
                    Error *error);
void import_notes_free(ImportNotes *notes);
