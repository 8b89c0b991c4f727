// Gives a model its rig: binds its parts and skins to the joints, and adds the clips.
#pragma once

#include "common/importer/geometry.h"

// The model is as geometry_append_static has left it. It gets no rig if nothing in it can move.
bool rigging_convert(const SourceScene *source, const MeshPlacements *placements, Model *model,
                     Error *error);
