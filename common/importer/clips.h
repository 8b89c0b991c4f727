// Turns assimp's animations into a rig's clips.
#pragma once

#include "common/importer/skeleton.h"

// Each clip gets a name of its own. Fails if there are too many clips or keys, or a key is damaged.
bool clips_convert(const SourceScene *source, const Skeleton *skeleton, Rig *rig, Error *error);
