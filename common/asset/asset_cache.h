// The process-wide cache of assets, with a reference count for each. However many episodes, seats
// or threads use the same bytes, they are decoded and kept in memory once.
#pragma once

#include "common/base/error.h"
#include "common/scene/asset.h"

// The bytes may come from anyone, and their start tells the kind. The caller owns one reference.
Asset *asset_create(Span bytes, Error *error);

// Takes a reference to the asset if it is cached, which saves fetching its bytes. Otherwise returns
// NULL.
Asset *asset_cache_find(const char *id);

Asset *asset_hold(Asset *asset);
// NULL is allowed.
void asset_release(Asset *asset);

// The set holds the asset too, unless it already did. Returns whether the asset is new to it.
bool asset_set_add(AssetSet *assets, Asset *asset);
void asset_set_free(AssetSet *assets);
