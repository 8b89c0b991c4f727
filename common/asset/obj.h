// Reads the shape that an OBJ file holds, and the names of its materials.
#pragma once

#include "common/asset/model.h"

// Free the model even if this fails.
bool obj_read(ConfinedDir *folder, const AssetRequest *request, Model *model, Error *error);
