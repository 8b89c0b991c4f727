// The forms in which meshes and textures are stored and sent. They need no file parser or image
// decoder, so a recording does not depend on one.
#pragma once

#include "common/base/error.h"
#include "common/scene/asset.h"

// Sets the asset's kind, and its mesh or texture, from its bytes, which may come from anyone. What
// is neither is a script. Call cooked_free even if this fails.
bool cooked_decode(Asset *asset, Error *error);
void cooked_free(Asset *asset);
