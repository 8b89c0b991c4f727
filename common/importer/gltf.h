// Reads a .gltf or .glb file. Assimp gets it in one form: JSON, with a file for each buffer.
#pragma once

#include "common/importer/gltf_document.h"
#include "common/importer/source_scene.h"

bool gltf_load(Span file, SourceScene *source, Error *error);
