// Restates a glTF file's skins and clips in the part of glTF that assimp reads correctly. Assimp
// takes every sampler as linear, finds nodes by name, and keeps one skin for each mesh.
#pragma once

#include "common/importer/gltf_document.h"

// The accessors must have been checked and repacked.
bool gltf_simplify_animation(GltfDocument *document, Error *error);
