// A script or a mesh that is named on the command line, as a scenario would name it.
#pragma once

#include "common/asset/request.h"
#include "common/base/files.h"

// Splits the file's path into a folder and the path under it. The folder is `given_folder`, or if
// that is NULL the file's own.
bool source_file_locate(const char *file, const char *given_folder, Path *folder,
                        char path[ASSET_PATH_SIZE], Error *error);
