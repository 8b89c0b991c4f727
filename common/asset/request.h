// How a world asks for a file. The answer comes from a folder, from the program itself or from a
// recording, and the world cannot tell which.
#pragma once

#include "common/base/error.h"
#include "common/scene/asset.h"

typedef struct AssetSupply {
    void *context;
    // The asset is of the kind that was asked for, and lasts as long as the world. An error's
    // message may be recorded, so it names no path but the request's.
    Asset *(*open)(void *context, const AssetRequest *request, Error *error);
} AssetSupply;
