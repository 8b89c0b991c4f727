// What a program goes on to do with an asset that has been accepted.
#pragma once

#include "common/scene/asset.h"

// Puts it in a scene, and shoots at it, walks into it and draws it.
void fuzz_handle_asset(const Asset *asset);
