// The loops that find shadows. As in kernels.h, every version gives the same bits.
//
// Each pixel sends a ray to each light. Points are in the world's axes, and measured from the eye,
// so that floats keep them precise.
#pragma once

#include "common/render/kernels.h"

#define TILE_WIDTH 16
#define TILE_HEIGHT 8
#define TILE_PIXELS (TILE_WIDTH * TILE_HEIGHT)

// A shadow ray starts at this share of the way from the eye to the surface. That point is in open
// space, so no surface shadows itself, and no light leaks at a joint.
#define RAY_START_SHARE (1 - 0x1p-12f)
// Added to a divisor that may be 0.
#define DIVISOR_MIN 1e-20f
// The same for each axis of a ray's direction, whose product is a divisor.
#define DIRECTION_MIN 1e-12f

// A bit for each pixel of a tile.
typedef union TileMask {
    uint16_t rows[TILE_HEIGHT];
    uint64_t halves[2];
} TileMask;

// PixelRays, in floats.
typedef struct ViewRays {
    float first[3], per_x[3], per_y[3];
} ViewRays;

// A tile may reach past the image's right and bottom edges. The buffer holds sky there.
typedef struct Tile {
    const Visibility *buffer;
    const ViewRays *rays;
    int x, y; // of its first pixel
} Tile;

typedef struct FloatBounds {
    float min[3], max[3];
} FloatBounds;

// The ray from a point p is p + t * (position - p * point_share), for t from 0 to `ray_end`.
typedef struct LightSource {
    float position[3]; // or the direction to the sun
    float point_share; // 1 for a lamp, 0 for the sun
    float ray_end, radius_squared;
} LightSource;

// Tiles are the leaves of a tree. Each node has 4 x 4 cells, which are tiles or nodes.
#define NODE_SIDE 4
#define NODE_CELLS (NODE_SIDE * NODE_SIDE)
typedef uint32_t CellSet;

// The bounds of the starts of each cell's rays, which are infinite and inverted if it has none.
typedef struct TileNode {
    float min[3][NODE_CELLS], max[3][NODE_CELLS];
    CellSet occupied; // the cells that show more than sky
} TileNode;

typedef enum CasterKind {
    CASTER_ALIGNED_BOX, // it fills its bounds
    CASTER_POLYHEDRON,
    CASTER_ROUND,
    CASTER_MESH, // it needs shadow maps
} CasterKind;

typedef struct Caster {
    FloatBounds bounds;
    CasterKind kind;
    bool is_posed;
    int32_t shape; // an index into the shapes of its kind, or -1 until a ray needs it
    const Actor *actor;
} Caster;

// A caster, and the cells that it may shadow.
typedef struct Candidate {
    uint32_t caster;
    CellSet cells;
} Candidate;

// The points p for which dot(normal, p) is from `min` to `max`.
typedef struct Slab {
    float normal[3], min, max;
} Slab;

// What its slabs have in common.
typedef struct Polyhedron {
    int slab_count;
    Slab slabs[4];
} Polyhedron;

// dot(slope, point) + offset
typedef struct AffineRow {
    float slope[3], offset;
} AffineRow;

// The part of a slab that `rows` take into the unit sphere: an ellipsoid, or with a zero row a
// cylinder.
typedef struct Quadric {
    AffineRow rows[3];
    Slab slab;
} Quadric;

// A shadow map is read this many texels above the surface (a normal offset), and then this many
// toward the eye, which in a corner leads away from the other surfaces too. Its four nearest texels
// are each compared with the point, and the clamped differences are interpolated. That is exact
// under a plane, and gives a smooth outline at a silhouette.
#define MAP_NORMAL_OFFSET_TEXELS 1.0f
#define MAP_EYE_OFFSET_TEXELS 2.0f
#define MAP_DIFFERENCE_MAX_TEXELS 2.0f

// A point's column, row and nearness to the light are each divided by its `divisor`. For the sun
// that is 1.
typedef struct MapProjection {
    AffineRow divisor, column, row, nearness;
    float texel_cm; // where the divisor is 1
    int32_t width, height;
    const float *texels; // the nearness of the caster
} MapProjection;

typedef struct TileRays {
    _Alignas(CACHE_LINE_BYTES) float starts[3][TILE_PIXELS]; // NaN for the sky
    float directions[3][TILE_PIXELS], inverse_directions[3][TILE_PIXELS];
    float offsets[3][TILE_PIXELS]; // in texels; set by find_offsets
    float end;
} TileRays;

// The `trace` functions give the rays that are blocked, and anything for the sky.
typedef struct ShadowKernels {
    // Fills a node whose cells are the tiles from `first` on.
    void (*bound_tiles)(Tile first, TileNode *node);
    // Takes from `open` the cells that are out of the light's reach, or wholly behind one box.
    // Writes the candidates that may shadow any of the rest, and returns how many there are.
    size_t (*cull_casters)(const TileNode *node, const LightSource *light, const Caster *casters,
                           const uint32_t *indices, size_t count, CellSet *open,
                           Candidate *candidates);
    // Returns the pixels that show a surface within the light's reach. For the sun it leaves the
    // directions as they are.
    TileMask (*start_rays)(Tile tile, const LightSource *light, TileRays *rays);
    // The normals come from the depths of each pixel's neighbours.
    void (*find_offsets)(Tile tile, TileRays *rays);
    TileMask (*trace_box)(const TileRays *rays, const FloatBounds *box);
    TileMask (*trace_polyhedron)(const TileRays *rays, const Polyhedron *polyhedron);
    TileMask (*trace_quadric)(const TileRays *rays, const Quadric *quadric);
    TileMask (*trace_map)(const TileRays *rays, const MapProjection *map);
    // Adds TAG_SHADOWED to those of the pixels that show a surface.
    void (*mark_shadowed)(Tile tile, TileMask pixels);
} ShadowKernels;

extern const ShadowKernels SHADOW_KERNELS_PORTABLE, SHADOW_KERNELS_AVX2, SHADOW_KERNELS_AVX512,
    SHADOW_KERNELS_WASM128;

// Inverse depth is linear across a face, so its value and its slopes at a pixel give the face's
// plane. The normal is the sum of these three vectors, weighted by them, with the inverse depth
// taken at pixel (0, 0). It points toward the eye.
typedef struct NormalBasis {
    float first[3], per_x[3], per_y[3];
} NormalBasis;

static inline void cross_floats(const float a[3], const float b[3], float product[3])
{
    for (int i = 0; i < 3; i++)
        product[i] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
}

static inline NormalBasis normal_basis(const ViewRays *rays)
{
    NormalBasis basis;
    cross_floats(rays->per_x, rays->per_y, basis.first);
    cross_floats(rays->per_y, rays->first, basis.per_x);
    cross_floats(rays->first, rays->per_x, basis.per_y);
    return basis;
}

static inline void floats_from_vec3(Vec3 vector, float floats[3])
{
    floats[0] = (float)vector.x;
    floats[1] = (float)vector.y;
    floats[2] = (float)vector.z;
}

static inline AffineRow affine_row(Vec3 slope, double offset)
{
    return (AffineRow){{(float)slope.x, (float)slope.y, (float)slope.z}, (float)offset};
}
