// Gives a model its materials and their images, from the MTL files that it names, and keeps those
// of its vertex colours that are meant to be seen.
#pragma once

#include "common/asset/model.h"

// What is missing or unreadable is a warning, and leaves a plain material. Only an image that
// exceeds a limit is a failure.
bool mtl_read(ConfinedDir *folder, const char *obj_path, Model *model, Error *error);
