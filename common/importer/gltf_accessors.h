// Checks a glTF file's accessors, and rewrites those that assimp would misread or refuse: integers
// that stand for real numbers become floats, and interleaved elements are packed.
#pragma once

#include "common/importer/gltf_document.h"

bool gltf_repack_accessors(GltfDocument *document, Error *error);
