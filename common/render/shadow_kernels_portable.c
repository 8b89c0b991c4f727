// The shadow kernels in plain C, a pixel at a time. This file defines the shadows. MIN and MAX give
// their second argument if either is NaN, which is how the sky and unused limits drop out.
#include "common/render/shadow_kernels.h"

static inline float dot(const float a[3], const float b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline float affine_at(const AffineRow *affine, const float point[3])
{
    return dot(affine->slope, point) + affine->offset;
}

static inline void vector_at(const float vectors[3][TILE_PIXELS], int pixel, float vector[3])
{
    for (int axis = 0; axis < 3; axis++)
        vector[axis] = vectors[axis][pixel];
}

static inline void include_pixel(TileMask *mask, int pixel, bool is_included)
{
    mask->halves[pixel / 64] |= (uint64_t)is_included << pixel % 64;
}

static inline void ray_start(Tile tile, int pixel, float start[3])
{
    int x = tile.x + pixel % TILE_WIDTH, y = tile.y + pixel / TILE_WIDTH;
    float inverse_depth = visibility_row(tile.buffer, y).inverse_depths[x];
    float depth_cm = inverse_depth > 0 ? RAY_START_SHARE / inverse_depth : NAN;
    const ViewRays *rays = tile.rays;
    for (int axis = 0; axis < 3; axis++)
        start[axis] =
            (rays->first[axis] + rays->per_x[axis] * (float)x + rays->per_y[axis] * (float)y) *
            depth_cm;
}

// If each column shows one face, the first and the last row bound those between them.
static bool has_uniform_columns(Tile tile)
{
    const Tag *first = visibility_row(tile.buffer, tile.y).tags + tile.x;
    for (int y = 1; y < TILE_HEIGHT; y++)
        if (memcmp(first, first + y * tile.buffer->row_stride, TILE_WIDTH * sizeof(Tag)) != 0)
            return false;
    return true;
}

static void bound_tile(Tile tile, TileNode *node, int cell)
{
    int step = has_uniform_columns(tile) ? TILE_HEIGHT - 1 : 1;
    for (int y = 0; y < TILE_HEIGHT; y += step) {
        for (int x = 0; x < TILE_WIDTH; x++) {
            float start[3];
            ray_start(tile, y * TILE_WIDTH + x, start);
            for (int axis = 0; axis < 3; axis++) {
                node->min[axis][cell] = MIN(start[axis], node->min[axis][cell]);
                node->max[axis][cell] = MAX(start[axis], node->max[axis][cell]);
            }
        }
    }
}

static void bound_tiles(Tile first, TileNode *node)
{
    node->occupied = 0;
    for (int cell = 0; cell < NODE_CELLS; cell++) {
        for (int axis = 0; axis < 3; axis++) {
            node->min[axis][cell] = INFINITY;
            node->max[axis][cell] = -INFINITY;
        }
        Tile tile = first;
        tile.x += cell % NODE_SIDE * TILE_WIDTH;
        tile.y += cell / NODE_SIDE * TILE_HEIGHT;
        if (tile.x < tile.buffer->width && tile.y < tile.buffer->height)
            bound_tile(tile, node, cell);
        node->occupied |= (CellSet)(node->min[0][cell] <= node->max[0][cell]) << cell;
    }
}

static inline float direction_along(const LightSource *light, int axis, float start)
{
    return light->position[axis] - start * light->point_share + DIRECTION_MIN;
}

// The ray from a cell's least or greatest corner, along one axis. Of its inverse direction, the
// member that does not match its sign is NaN.
typedef struct CornerRay {
    float start, rising, falling;
} CornerRay;

// All the rays of a cell lie between these two.
typedef struct Shaft {
    CornerRay low[3], high[3];
} Shaft;

static inline CornerRay corner_ray(float start, float direction)
{
    float inverse = 1 / direction;
    return (CornerRay){start, 0 < direction ? inverse : NAN, 0 < direction ? NAN : inverse};
}

// A range of t along a ray.
typedef struct Interval {
    float entry, exit;
} Interval;

// The part of the interval in which one ray is above `min`, and another below `max`.
static inline Interval between_planes(Interval interval, const CornerRay *above, float min,
                                      const CornerRay *below, float max)
{
    float to_min = min - above->start, to_max = max - below->start;
    float entry = MAX(to_min * above->rising, interval.entry);
    float exit = MIN(to_min * above->falling, interval.exit);
    return (Interval){MAX(to_max * below->falling, entry), MIN(to_max * below->rising, exit)};
}

static inline bool shaft_touches(const Shaft *shaft, const FloatBounds *box, float end)
{
    Interval inside = {0, end};
    for (int i = 0; i < 3; i++)
        inside = between_planes(inside, &shaft->high[i], box->min[i], &shaft->low[i], box->max[i]);
    return inside.entry < inside.exit;
}

// Every ray hits if, for each pair of axes, the latest entry into one slab is before the earliest
// exit from the other.
static inline bool shaft_is_blocked(const Shaft *shaft, const FloatBounds *box, float end)
{
    Interval slabs[3];
    for (int i = 0; i < 3; i++)
        slabs[i] = between_planes((Interval){0, end}, &shaft->low[i], box->min[i], &shaft->high[i],
                                  box->max[i]);
    return slabs[0].entry < MIN(slabs[1].exit, slabs[2].exit) &&
           slabs[1].entry < MIN(slabs[2].exit, slabs[0].exit) &&
           slabs[2].entry < MIN(slabs[0].exit, slabs[1].exit);
}

static size_t cull_casters(const TileNode *node, const LightSource *light, const Caster *casters,
                           const uint32_t *indices, size_t count, CellSet *open,
                           Candidate *candidates)
{
    Shaft shafts[NODE_CELLS];
    for (int cell = 0; cell < NODE_CELLS; cell++) {
        float gaps[3];
        for (int axis = 0; axis < 3; axis++) {
            float min = node->min[axis][cell], from_min = direction_along(light, axis, min);
            float max = node->max[axis][cell], from_max = direction_along(light, axis, max);
            shafts[cell].low[axis] = corner_ray(min, from_min);
            shafts[cell].high[axis] = corner_ray(max, from_max);
            gaps[axis] = MAX(MAX(from_max, -from_min), 0.0f);
        }
        if (!(dot(gaps, gaps) < light->radius_squared))
            *open &= ~(1u << cell);
    }
    size_t kept = 0;
    for (size_t i = 0; i < count && *open; i++) {
        const Caster *caster = &casters[indices[i]];
        CellSet cells = 0;
        for (CellSet rest = *open; rest; rest &= rest - 1) {
            int cell = __builtin_ctz(rest);
            if (!shaft_touches(&shafts[cell], &caster->bounds, light->ray_end))
                continue;
            if (caster->kind == CASTER_ALIGNED_BOX &&
                shaft_is_blocked(&shafts[cell], &caster->bounds, light->ray_end))
                *open &= ~(1u << cell);
            else
                cells |= 1u << cell;
        }
        if (cells)
            candidates[kept++] = (Candidate){indices[i], cells};
    }
    return kept;
}

static TileMask start_rays(Tile tile, const LightSource *light, TileRays *rays)
{
    TileMask reached = {0};
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        float start[3], direction[3];
        ray_start(tile, pixel, start);
        for (int axis = 0; axis < 3; axis++) {
            direction[axis] = direction_along(light, axis, start[axis]);
            rays->starts[axis][pixel] = start[axis];
        }
        // One division gives all three inverses.
        float inverse = 1 / (direction[0] * direction[1] * direction[2]);
        for (int axis = 0; axis < 3 && light->point_share != 0; axis++) {
            rays->directions[axis][pixel] = direction[axis];
            rays->inverse_directions[axis][pixel] =
                direction[(axis + 1) % 3] * direction[(axis + 2) % 3] * inverse;
        }
        include_pixel(&reached, pixel, dot(direction, direction) < light->radius_squared);
    }
    return reached;
}

// The neighbour whose depth is closer is more likely to be on the same face.
static inline float slope_at(const float *inverse_depth, ptrdiff_t step)
{
    float before = inverse_depth[0] - inverse_depth[-step];
    float after = inverse_depth[step] - inverse_depth[0];
    return fabsf(before) < fabsf(after) ? before : after;
}

static void find_offsets(Tile tile, TileRays *rays)
{
    NormalBasis basis = normal_basis(tile.rays);
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        int x = tile.x + pixel % TILE_WIDTH, y = tile.y + pixel / TILE_WIDTH;
        const float *inverse_depth = visibility_row(tile.buffer, y).inverse_depths + x;
        float per_x = slope_at(inverse_depth, 1);
        float per_y = slope_at(inverse_depth, (ptrdiff_t)tile.buffer->row_stride);
        float first = *inverse_depth - per_x * (float)x - per_y * (float)y, normal[3];
        for (int axis = 0; axis < 3; axis++)
            normal[axis] =
                basis.first[axis] * first + basis.per_x[axis] * per_x + basis.per_y[axis] * per_y;
        float start[3];
        vector_at(rays->starts, pixel, start);
        float scale = MAP_NORMAL_OFFSET_TEXELS / sqrtf(dot(normal, normal));
        float pull = MAP_EYE_OFFSET_TEXELS / sqrtf(dot(start, start));
        for (int axis = 0; axis < 3; axis++)
            rays->offsets[axis][pixel] = normal[axis] * scale - start[axis] * pull;
    }
}

static inline Interval overlap(Interval interval, float one_end, float other_end)
{
    return (Interval){MAX(MIN(one_end, other_end), interval.entry),
                      MIN(MAX(one_end, other_end), interval.exit)};
}

static TileMask trace_box(const TileRays *rays, const FloatBounds *box)
{
    TileMask blocked = {0};
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        Interval inside = {0, rays->end};
        for (int axis = 0; axis < 3; axis++) {
            float start = rays->starts[axis][pixel];
            float inverse = rays->inverse_directions[axis][pixel];
            inside = overlap(inside, (box->min[axis] - start) * inverse,
                             (box->max[axis] - start) * inverse);
        }
        include_pixel(&blocked, pixel, inside.entry < inside.exit);
    }
    return blocked;
}

static inline Interval within_slab(Interval interval, const Slab *slab, const float start[3],
                                   const float direction[3])
{
    float height = dot(slab->normal, start);
    float inverse = 1 / (dot(slab->normal, direction) + DIVISOR_MIN);
    return overlap(interval, (slab->min - height) * inverse, (slab->max - height) * inverse);
}

static TileMask trace_polyhedron(const TileRays *rays, const Polyhedron *polyhedron)
{
    TileMask blocked = {0};
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        float start[3], direction[3];
        vector_at(rays->starts, pixel, start);
        vector_at(rays->directions, pixel, direction);
        Interval inside = {0, rays->end};
        for (int i = 0; i < polyhedron->slab_count; i++)
            inside = within_slab(inside, &polyhedron->slabs[i], start, direction);
        include_pixel(&blocked, pixel, inside.entry < inside.exit);
    }
    return blocked;
}

// It goes by the ray's closest approach to the centre, which stays precise far from the caster.
static TileMask trace_quadric(const TileRays *rays, const Quadric *quadric)
{
    TileMask blocked = {0};
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        float start[3], direction[3], from[3], along[3], closest[3];
        vector_at(rays->starts, pixel, start);
        vector_at(rays->directions, pixel, direction);
        for (int i = 0; i < 3; i++) {
            from[i] = affine_at(&quadric->rows[i], start);
            along[i] = dot(quadric->rows[i].slope, direction);
        }
        float inverse = 1 / (dot(along, along) + DIVISOR_MIN);
        float middle = -dot(from, along) * inverse;
        for (int i = 0; i < 3; i++)
            closest[i] = from[i] + along[i] * middle;
        float half = sqrtf(MAX((1 - dot(closest, closest)) * inverse, 0.0f));
        Interval inside = {MAX(middle - half, 0.0f), MIN(middle + half, rays->end)};
        inside = within_slab(inside, &quadric->slab, start, direction);
        include_pixel(&blocked, pixel, inside.entry < inside.exit);
    }
    return blocked;
}

static inline float difference_across(const float *texels, float share, float nearness, float limit)
{
    float left = MIN(MAX(texels[0] - nearness, -limit), limit);
    float right = MIN(MAX(texels[1] - nearness, -limit), limit);
    return left + (right - left) * share;
}

static TileMask trace_map(const TileRays *rays, const MapProjection *map)
{
    TileMask blocked = {0};
    for (int pixel = 0; pixel < TILE_PIXELS; pixel++) {
        float point[3];
        vector_at(rays->starts, pixel, point);
        float texel_cm = affine_at(&map->divisor, point) * map->texel_cm;
        for (int axis = 0; axis < 3; axis++)
            point[axis] += rays->offsets[axis][pixel] * texel_cm;
        float inverse = 1 / affine_at(&map->divisor, point);
        float x = affine_at(&map->column, point) * inverse;
        float y = affine_at(&map->row, point) * inverse;
        if (!(0 < inverse && 0 < x && x < (float)(map->width - 1) && 0 < y &&
              y < (float)(map->height - 1)))
            continue;
        float nearness = affine_at(&map->nearness, point) * inverse;
        float limit = inverse * (MAP_DIFFERENCE_MAX_TEXELS * map->texel_cm);
        const float *texels = map->texels + (int32_t)y * map->width + (int32_t)x;
        float upper = difference_across(texels, x - floorf(x), nearness, limit);
        float lower = difference_across(texels + map->width, x - floorf(x), nearness, limit);
        include_pixel(&blocked, pixel, 0 < upper + (lower - upper) * (y - floorf(y)));
    }
    return blocked;
}

static void mark_shadowed(Tile tile, TileMask pixels)
{
    for (int y = 0; y < TILE_HEIGHT; y++) {
        Tag *tags = visibility_row(tile.buffer, tile.y + y).tags + tile.x;
        for (int x = 0; x < TILE_WIDTH; x++)
            if ((pixels.rows[y] >> x & 1) && tags[x] != TAG_SKY)
                tags[x] |= TAG_SHADOWED;
    }
}

const ShadowKernels SHADOW_KERNELS_PORTABLE = {bound_tiles,   cull_casters, start_rays,
                                               find_offsets,  trace_box,    trace_polyhedron,
                                               trace_quadric, trace_map,    mark_shadowed};
