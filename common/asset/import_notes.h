// The warnings, file dependencies and materials that an import reports beside its asset.
#pragma once

#include "common/base/array.h"
#include "common/model/asset_request.h"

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
    bool is_postponed;                 // import_asset_if_quick found it too large
    bool has_left_folder;              // a warning is about a path that climbs out of the folder
    Array(ImportedMaterial) materials; // one for each of the latest mesh's
} ImportNotes;

// Past a limit, one last warning says that there are more.
__attribute__((format(printf, 2, 3))) void import_warn(ImportNotes *notes, const char *format, ...);
void import_notes_free(ImportNotes *notes);
