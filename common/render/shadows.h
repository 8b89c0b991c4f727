// Ray-traced shadows. Each pixel sends a ray to the sun and to each lamp, so shadows are sharp and
// fall on everything. Shaft culling over a tree of tiles leaves few rays to trace, against few
// casters. Nothing but the shadow maps of meshes is kept from one image to the next.
#pragma once

#include "common/render/caster_shapes.h"
#include "common/render/shadow_map.h"

// The casters that a tile's rays are traced against, which bound the time of an image. The sun
// ignores the rest, which are the smaller ones. The lamps share theirs, and one that finds too few
// left does not light the tile.
#define TILE_SUN_CASTERS_MAX 1024
#define TILE_LAMP_CASTERS_MAX 512

// Enough for the tallest image.
#define TILE_LEVELS_MAX 5

typedef struct TileLevel {
    size_t first_node;
    int across, down; // in nodes
} TileLevel;

// The maps of one mesh for one light, each fetched when a ray first needs it.
typedef struct CasterMaps {
    uint32_t caster;
    uint32_t fetched; // a bit for each face
    MapProjection faces[CUBE_FACES];
} CasterMaps;

// Scratch memory. A zeroed one is empty.
typedef struct Shadows {
    const ShadowKernels *kernels;
    Lights lights;
    int tiles_across, tiles_down;
    int level_count;
    TileLevel levels[TILE_LEVELS_MAX]; // the cells of the first are tiles
    Array(TileNode) nodes;
    Array(uint32_t) indices;     // of casters, with room for all of them at each level
    Array(Candidate) candidates; // likewise
    Array(Polyhedron) polyhedra;
    Array(RoundShape) round_shapes;
    Array(CasterMaps) caster_maps;
    ShadowMapCache map_cache;
    Array(uint16_t) tile_lamp_casters; // traced so far

    // The results. The sun's are in the buffer's tags.
    SceneLight light;
    Array(LampSet) tile_lamps;
    Array(TileMask) lit;
} Shadows;

size_t shadows_bytes(const Shadows *shadows);
void shadows_free(Shadows *shadows);
