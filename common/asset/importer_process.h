// Cooks a glTF or FBX file by running simtrace-import, and serves it the files that it asks for.
// Nothing that it sends is trusted, and its crash or hang fails only this import.
#pragma once

#include "common/asset/confined_dir.h"

// Goes by the end of the name.
bool importer_handles(const char *path);

// The caller decodes the result, which checks it.
bool importer_cook(ConfinedDir *folder, const AssetRequest *request, Bytes *cooked, Error *error);

// For a library, whose host's program is not beside the importer. Call it before any import.
void importer_set_folder(const char *folder);
