// Runs one of assimp's importers on files that are in memory.
#pragma once

#include <assimp/scene.h>

#include "common/base/array.h"
#include "common/base/error.h"

typedef struct MemoryFile {
    char name[32];
    Span content;
} MemoryFile;

// `files` ends with one that has no name, and the first is the model. `importer` is a word of the
// name of the only importer that may run. The scene's faces are triangles, lines and points, its
// indices are valid, and it lasts until the process ends.
struct aiScene *assimp_load(const MemoryFile *files, const char *importer, Error *error);
