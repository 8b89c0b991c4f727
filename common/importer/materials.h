// Turns assimp's materials into a model's, with their images.
#pragma once

#include "common/importer/geometry.h"

// Adds the materials that the placements use, tells the parent of each, and fills the source's
// `material_uses`. What is not drawn, and an image that is missing or unreadable, is a warning.
bool materials_convert(SourceScene *source, const MeshPlacements *placements, Model *model,
                       Error *error);
