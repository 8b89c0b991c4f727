// Reads a user's files into assets.
#pragma once

#include "common/asset/request.h"

#define IMPORT_SCRIPT_MAX_BYTES ((size_t)1024 * 1024)

// For people to read: the names are printable, and may be cut short.
typedef struct ImportedMaterial {
    char name[ASSET_PATH_SIZE];
    char texture[ASSET_PATH_SIZE]; // under the folder, or empty
} ImportedMaterial;

// What reading a file found besides the asset. A zeroed one is empty.
typedef struct ImportNotes {
    Array(char *) warnings;
    // Every file that was read or looked for, the first included, under the folder. If one of them
    // changes, the asset may.
    Array(char *) paths;
    // The import failed only because the requested file is not there. One written at its path
    // would be inside the folder.
    bool is_missing;
    bool has_left_folder;              // a warning is about a path that climbs out of the folder
    Array(ImportedMaterial) materials; // one for each of the latest mesh's
} ImportNotes;

// Reads a script, an OBJ file with its materials and textures, or a PNG or JPEG image. No path or
// link may lead outside `folder`. The caller holds the result. Messages name files as they are
// under the folder.
Asset *import_asset(const char *folder, const AssetRequest *request, ImportNotes *notes,
                    Error *error);
// Past a limit, one last warning says that there are more.
__attribute__((format(printf, 2, 3))) void import_warn(ImportNotes *notes, const char *format, ...);
void import_notes_free(ImportNotes *notes);
