// Shadow maps, for the casters that are no built-in shape. Each holds one caster, as the sun or one
// face of a lamp's cube sees it. So a door that opens, or a character that walks, leaves the maps
// of the level as they are.
//
// A map's key covers all that its texels depend on, so the cache changes only the time.
#pragma once

#include "common/base/list.h"
#include "common/base/map.h"
#include "common/render/lights.h"
#include "common/render/raster.h"

// By the axis, and then by whether it is negative.
#define CUBE_FACES 6

// A zeroed one is empty.
typedef struct ShadowMapCache {
    Map by_key;
    List kept;               // from the least recently used
    List temporary;          // those of posed actors, which serve one image
    size_t bytes, bytes_max; // of those that are kept
} ShadowMapCache;

// How fine the maps of one image are.
typedef struct MapDetail {
    const View *view;
    int coarseness; // a power of two, which keeps all of them within their share of the cache
} MapDetail;

// About how many texels the caster's maps for that light take.
double shadow_map_texels(MapDetail detail, const ShadowLight *light, const Caster *caster);

typedef struct MapRequest {
    MapDetail detail;
    const ShadowLight *light;
    const Caster *caster;
    const Actor *posed; // the caster as it is drawn
    int face;           // 0 for the sun
} MapRequest;

// Draws the map unless the cache has it. Its texels are NULL if the face does not see the caster,
// and otherwise last until shadow_map_cache_trim.
MapProjection shadow_map_get(ShadowMapCache *cache, Rasteriser *rasteriser,
                             const MapRequest *request);

// Call it after each image.
void shadow_map_cache_trim(ShadowMapCache *cache);
size_t shadow_map_cache_bytes(const ShadowMapCache *cache);
void shadow_map_cache_free(ShadowMapCache *cache);
