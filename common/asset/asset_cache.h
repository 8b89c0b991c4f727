// Makes assets, and frees them once nobody holds them. However many episodes, seats or threads use
// the same bytes, they are decoded and kept in memory once.
#pragma once

#include "common/base/error.h"
#include "common/scene/asset.h"

// The bytes may come from anyone, and their start tells the kind. The caller holds the result.
Asset *asset_create(Span bytes, Error *error);

// Holds the asset if it is in memory, which saves fetching its bytes. Otherwise returns NULL.
Asset *asset_recall(const char *id);

Asset *asset_hold(Asset *asset);
// NULL is allowed.
void asset_release(Asset *asset);

// The set holds the asset too, unless it already did. Returns whether the asset is new to it.
bool asset_set_add(AssetSet *assets, Asset *asset);
void asset_set_free(AssetSet *assets);
