// The shadow kernels for many pixels at a time, to be included after one processor's lanes. Each
// mirrors its twin in shadow_kernels_portable.c, which says what it computes.
#pragma once

#include "common/render/shadow_kernels.h"

#define for_each_axis(axis) _Pragma("GCC unroll 3") for (int axis = 0; axis < 3; axis++)

typedef struct Triples {
    Floats axes[3];
} Triples;

SIMD_TARGET static inline Floats dot(Triples a, Triples b)
{
    return a.axes[0] * b.axes[0] + a.axes[1] * b.axes[1] + a.axes[2] * b.axes[2];
}

SIMD_TARGET static inline Floats dot_with(const float a[3], Triples b)
{
    return a[0] * b.axes[0] + a[1] * b.axes[1] + a[2] * b.axes[2];
}

SIMD_TARGET static inline Floats affine_at(const AffineRow *affine, Triples points)
{
    return dot_with(affine->slope, points) + affine->offset;
}

SIMD_TARGET static inline Triples vectors_at(const float vectors[3][TILE_PIXELS], int pixel)
{
    return (Triples){{load_floats(vectors[0] + pixel), load_floats(vectors[1] + pixel),
                      load_floats(vectors[2] + pixel)}};
}

// The first pixel of each vector of a tile.
#define for_each_vector(pixel) \
    _Pragma("GCC unroll 8") for (int pixel = 0; pixel < TILE_PIXELS; pixel += LANES)

SIMD_TARGET static inline void include_pixels(TileMask *mask, int pixel, Mask lanes)
{
    uint64_t bits = (uint64_t)bits_of(lanes) << pixel % 64;
    mask->halves[0] |= pixel < 64 ? bits : 0;
    mask->halves[1] |= pixel < 64 ? 0 : bits;
}

SIMD_TARGET static inline Triples points_at(const ViewRays *rays, Floats x, float y,
                                            Floats depth_cm)
{
    Triples points;
    for_each_axis (axis)
        points.axes[axis] =
            (rays->first[axis] + rays->per_x[axis] * x + rays->per_y[axis] * y) * depth_cm;
    return points;
}

SIMD_TARGET static inline Floats choose_floats(Mask mask, Floats chosen, Floats otherwise)
{
    return (Floats)choose(mask, (Words)chosen, (Words)otherwise);
}

SIMD_TARGET static inline Triples ray_starts(const Visibility *buffer, const ViewRays *rays, int x,
                                             int y)
{
    Floats inverse_depth = load_floats(visibility_row(buffer, y).inverse_depths + x);
    Floats depth_cm =
        choose_floats(is_less(all(0), inverse_depth), RAY_START_SHARE / inverse_depth, all(NAN));
    return points_at(rays, columns_from(x), (float)y, depth_cm);
}

SIMD_TARGET static inline bool has_uniform_columns(const Tag *tags, size_t row_stride)
{
    Words differences = all_words(0);
    for (int x = 0; x < TILE_WIDTH; x += LANES) {
#pragma GCC unroll 8
        for (int y = 1; y < TILE_HEIGHT; y++)
            differences |= load(tags + x) ^ load(tags + y * row_stride + x);
    }
    return bits_of(is_same(differences, all_words(0))) == EVERY_LANE;
}

// For each lane. The maximum is negated, so that both are found as minima.
typedef struct Extremes {
    Triples min, negated_max;
} Extremes;

SIMD_TARGET __attribute__((always_inline)) static inline void
include_row(Extremes *extremes, const Visibility *buffer, const ViewRays *rays, int left, int y)
{
    for (int x = left; x < left + TILE_WIDTH; x += LANES) {
        Triples starts = ray_starts(buffer, rays, x, y);
        for_each_axis (axis) {
            extremes->min.axes[axis] = least(starts.axes[axis], extremes->min.axes[axis]);
            extremes->negated_max.axes[axis] =
                least(-starts.axes[axis], extremes->negated_max.axes[axis]);
        }
    }
}

// Writes the least lane of each vector, times the sign.
SIMD_TARGET static inline void store_least_lanes(Floats vectors[NODE_CELLS], float sign,
                                                 float *results)
{
#pragma GCC unroll 4
    for (int count = NODE_CELLS / 2; count >= NODE_CELLS / LANES; count /= 2) {
#pragma GCC unroll 8
        for (size_t i = 0; i < (size_t)count; i++)
            vectors[i] = least_of_pairs(vectors[2 * i], vectors[2 * i + 1]);
    }
    for (int cell = 0; cell < NODE_CELLS; cell += LANES)
        store(results + cell, (Words)(vectors[cell / LANES] * sign));
}

SIMD_TARGET static void bound_tiles(Tile first, TileNode *restrict node)
{
    Visibility buffer = *first.buffer;
    ViewRays rays = *first.rays;
    Floats minima[3][NODE_CELLS], negated_maxima[3][NODE_CELLS];
    for (int cell = 0; cell < NODE_CELLS; cell++) {
        Triples none = {{all(INFINITY), all(INFINITY), all(INFINITY)}};
        Extremes extremes = {none, none};
        int x = first.x + cell % NODE_SIDE * TILE_WIDTH,
            y = first.y + cell / NODE_SIDE * TILE_HEIGHT;
        if (x < buffer.width && y < buffer.height) {
            include_row(&extremes, &buffer, &rays, x, y);
            include_row(&extremes, &buffer, &rays, x, y + TILE_HEIGHT - 1);
            if (!has_uniform_columns(visibility_row(&buffer, y).tags + x, buffer.row_stride))
                for (int row = y + 1; row < y + TILE_HEIGHT - 1; row++)
                    include_row(&extremes, &buffer, &rays, x, row);
        }
        for_each_axis (axis) {
            minima[axis][cell] = extremes.min.axes[axis];
            negated_maxima[axis][cell] = extremes.negated_max.axes[axis];
        }
    }
    for (int axis = 0; axis < 3; axis++) {
        store_least_lanes(minima[axis], 1, node->min[axis]);
        store_least_lanes(negated_maxima[axis], -1, node->max[axis]);
    }
    node->occupied = 0;
    for (int cell = 0; cell < NODE_CELLS; cell += LANES)
        node->occupied |=
            bits_of(is_at_least(load_floats(node->max[0] + cell), load_floats(node->min[0] + cell)))
            << cell;
}

SIMD_TARGET static inline Floats directions_along(const LightSource *light, int axis, Floats start)
{
    return light->position[axis] - start * light->point_share + DIRECTION_MIN;
}

typedef struct CornerRays {
    Floats start, rising, falling;
} CornerRays;

typedef struct Shafts {
    CornerRays low[3], high[3];
} Shafts;

SIMD_TARGET static inline CornerRays corner_rays(Floats start, Floats direction)
{
    Floats inverse = 1 / direction;
    Mask rises = is_less(all(0), direction);
    return (CornerRays){start, choose_floats(rises, inverse, all(NAN)),
                        choose_floats(rises, all(NAN), inverse)};
}

typedef struct Intervals {
    Floats entry, exit;
} Intervals;

SIMD_TARGET static inline Intervals between_planes(Intervals interval, const CornerRays *above,
                                                   float min, const CornerRays *below, float max)
{
    Floats to_min = min - above->start, to_max = max - below->start;
    Floats entry = most(to_min * above->rising, interval.entry);
    Floats exit = least(to_min * above->falling, interval.exit);
    return (Intervals){most(to_max * below->falling, entry), least(to_max * below->rising, exit)};
}

SIMD_TARGET static inline CellSet shafts_touching(const Shafts *shafts, const FloatBounds *box,
                                                  float end)
{
    Intervals inside = {all(0), all(end)};
    for_each_axis (i)
        inside =
            between_planes(inside, &shafts->high[i], box->min[i], &shafts->low[i], box->max[i]);
    return bits_of(is_less(inside.entry, inside.exit));
}

SIMD_TARGET static inline CellSet shafts_blocked(const Shafts *shafts, const FloatBounds *box,
                                                 float end)
{
    Intervals slabs[3];
    for_each_axis (i)
        slabs[i] = between_planes((Intervals){all(0), all(end)}, &shafts->low[i], box->min[i],
                                  &shafts->high[i], box->max[i]);
    return bits_of(is_less(slabs[0].entry, least(slabs[1].exit, slabs[2].exit)) &
                   is_less(slabs[1].entry, least(slabs[2].exit, slabs[0].exit)) &
                   is_less(slabs[2].entry, least(slabs[0].exit, slabs[1].exit)));
}

// The first loop over the casters has no branch to mispredict.
SIMD_TARGET static size_t cull_casters(const TileNode *node, const LightSource *light,
                                       const Caster *casters, const uint32_t *indices, size_t count,
                                       CellSet *open, Candidate *candidates)
{
    Shafts shafts[NODE_CELLS / LANES];
    CellSet reached = 0;
    for (int cell = 0; cell < NODE_CELLS; cell += LANES) {
        Triples gaps;
        for_each_axis (axis) {
            Floats min = load_floats(node->min[axis] + cell);
            Floats max = load_floats(node->max[axis] + cell);
            Floats from_min = directions_along(light, axis, min);
            Floats from_max = directions_along(light, axis, max);
            shafts[cell / LANES].low[axis] = corner_rays(min, from_min);
            shafts[cell / LANES].high[axis] = corner_rays(max, from_max);
            gaps.axes[axis] = most(most(from_max, -from_min), all(0));
        }
        reached |= bits_of(is_less(dot(gaps, gaps), all(light->radius_squared))) << cell;
    }
    reached &= *open;
    float end = light->ray_end;
    size_t touching = 0, kept = 0;
    for (size_t i = 0; i < count && reached; i++) {
        CellSet cells = 0;
        for (int cell = 0; cell < NODE_CELLS; cell += LANES)
            cells |= shafts_touching(&shafts[cell / LANES], &casters[indices[i]].bounds, end)
                     << cell;
        candidates[touching] = (Candidate){indices[i], cells & reached};
        touching += (cells & reached) != 0;
    }
    for (size_t i = 0; i < touching && reached; i++) {
        Candidate candidate = candidates[i];
        const Caster *caster = &casters[candidate.caster];
        CellSet blocked = 0;
        for (int cell = 0; cell < NODE_CELLS; cell += LANES)
            blocked |= shafts_blocked(&shafts[cell / LANES], &caster->bounds, end) << cell;
        reached &= ~(blocked & candidate.cells & -(CellSet)(caster->kind == CASTER_ALIGNED_BOX));
        candidate.cells &= reached;
        candidates[kept] = candidate;
        kept += candidate.cells != 0;
    }
    *open = reached;
    return kept;
}

SIMD_TARGET static TileMask start_rays(Tile tile, const LightSource *shared_light,
                                       TileRays *restrict rays)
{
    LightSource light = *shared_light;
    ViewRays view_rays = *tile.rays;
    Visibility buffer = *tile.buffer;
    TileMask reached = {0};
    if (light.point_share == 0) {
        for_each_vector (pixel) {
            Triples starts = ray_starts(&buffer, &view_rays, tile.x + pixel % TILE_WIDTH,
                                        tile.y + pixel / TILE_WIDTH);
            for_each_axis (axis)
                store(rays->starts[axis] + pixel, (Words)starts.axes[axis]);
            include_pixels(&reached, pixel, is_at_least(starts.axes[0], starts.axes[0]));
        }
        return reached;
    }
    for_each_vector (pixel) {
        Triples directions, starts = ray_starts(&buffer, &view_rays, tile.x + pixel % TILE_WIDTH,
                                                tile.y + pixel / TILE_WIDTH);
        for_each_axis (axis) {
            directions.axes[axis] = directions_along(&light, axis, starts.axes[axis]);
            store(rays->starts[axis] + pixel, (Words)starts.axes[axis]);
            store(rays->directions[axis] + pixel, (Words)directions.axes[axis]);
        }
        Floats inverse = 1 / (directions.axes[0] * directions.axes[1] * directions.axes[2]);
        for_each_axis (axis)
            store(rays->inverse_directions[axis] + pixel,
                  (Words)(directions.axes[(axis + 1) % 3] * directions.axes[(axis + 2) % 3] *
                          inverse));
        include_pixels(&reached, pixel,
                       is_less(dot(directions, directions), all(light.radius_squared)));
    }
    return reached;
}

SIMD_TARGET static inline Floats slopes_at(const float *inverse_depths, ptrdiff_t step)
{
    Floats before = load_floats(inverse_depths) - load_floats(inverse_depths - step);
    Floats after = load_floats(inverse_depths + step) - load_floats(inverse_depths);
    return choose_floats(is_less(magnitude(before), magnitude(after)), before, after);
}

SIMD_TARGET static void find_offsets(Tile tile, TileRays *restrict rays)
{
    NormalBasis basis = normal_basis(tile.rays);
    for (int pixel = 0; pixel < TILE_PIXELS; pixel += LANES) {
        int x = tile.x + pixel % TILE_WIDTH, y = tile.y + pixel / TILE_WIDTH;
        const float *inverse_depths = visibility_row(tile.buffer, y).inverse_depths + x;
        Floats per_x = slopes_at(inverse_depths, 1);
        Floats per_y = slopes_at(inverse_depths, (ptrdiff_t)tile.buffer->row_stride);
        Floats first = load_floats(inverse_depths) - per_x * columns_from(x) - per_y * (float)y;
        Triples normals;
        for_each_axis (axis)
            normals.axes[axis] =
                basis.first[axis] * first + basis.per_x[axis] * per_x + basis.per_y[axis] * per_y;
        Triples starts = vectors_at(rays->starts, pixel);
        Floats scale = MAP_NORMAL_OFFSET_TEXELS / square_root(dot(normals, normals));
        Floats pull = MAP_EYE_OFFSET_TEXELS / square_root(dot(starts, starts));
        for_each_axis (axis)
            store(rays->offsets[axis] + pixel,
                  (Words)(normals.axes[axis] * scale - starts.axes[axis] * pull));
    }
}

SIMD_TARGET static inline Intervals overlap(Intervals interval, Floats one_end, Floats other_end)
{
    return (Intervals){most(least(one_end, other_end), interval.entry),
                       least(most(one_end, other_end), interval.exit)};
}

SIMD_TARGET static TileMask trace_box(const TileRays *rays, const FloatBounds *box)
{
    TileMask blocked = {0};
    for_each_vector (pixel) {
        Intervals inside = {all(0), all(rays->end)};
        for_each_axis (axis) {
            Floats start = load_floats(rays->starts[axis] + pixel);
            Floats inverse = load_floats(rays->inverse_directions[axis] + pixel);
            inside = overlap(inside, (box->min[axis] - start) * inverse,
                             (box->max[axis] - start) * inverse);
        }
        include_pixels(&blocked, pixel, is_less(inside.entry, inside.exit));
    }
    return blocked;
}

SIMD_TARGET static inline Intervals within_slab(Intervals interval, const Slab *slab,
                                                Triples starts, Triples directions)
{
    Floats height = dot_with(slab->normal, starts);
    Floats inverse = 1 / (dot_with(slab->normal, directions) + DIVISOR_MIN);
    return overlap(interval, (slab->min - height) * inverse, (slab->max - height) * inverse);
}

SIMD_TARGET static TileMask trace_polyhedron(const TileRays *rays, const Polyhedron *polyhedron)
{
    TileMask blocked = {0};
    for_each_vector (pixel) {
        Triples starts = vectors_at(rays->starts, pixel);
        Triples directions = vectors_at(rays->directions, pixel);
        Intervals inside = {all(0), all(rays->end)};
        for (int i = 0; i < polyhedron->slab_count; i++)
            inside = within_slab(inside, &polyhedron->slabs[i], starts, directions);
        include_pixels(&blocked, pixel, is_less(inside.entry, inside.exit));
    }
    return blocked;
}

SIMD_TARGET static TileMask trace_quadric(const TileRays *rays, const Quadric *quadric)
{
    TileMask blocked = {0};
    for_each_vector (pixel) {
        Triples starts = vectors_at(rays->starts, pixel), from, along, closest;
        Triples directions = vectors_at(rays->directions, pixel);
        for_each_axis (i) {
            from.axes[i] = affine_at(&quadric->rows[i], starts);
            along.axes[i] = dot_with(quadric->rows[i].slope, directions);
        }
        Floats inverse = 1 / (dot(along, along) + DIVISOR_MIN);
        Floats middle = -dot(from, along) * inverse;
        for_each_axis (i)
            closest.axes[i] = from.axes[i] + along.axes[i] * middle;
        Floats half = square_root(most((1 - dot(closest, closest)) * inverse, all(0)));
        Intervals inside = {most(middle - half, all(0)), least(middle + half, all(rays->end))};
        inside = within_slab(inside, &quadric->slab, starts, directions);
        include_pixels(&blocked, pixel, is_less(inside.entry, inside.exit));
    }
    return blocked;
}

SIMD_TARGET static inline Floats differences_across(const float *texels, const uint32_t *indices,
                                                    Floats share, Floats nearness, Floats limit)
{
    Pairs pairs = load_pairs((const uint32_t *)texels, indices);
    Floats left = least(most((Floats)pairs.first - nearness, -limit), limit);
    Floats right = least(most((Floats)pairs.second - nearness, -limit), limit);
    return left + (right - left) * share;
}

SIMD_TARGET static TileMask trace_map(const TileRays *rays, const MapProjection *map)
{
    TileMask blocked = {0};
    for_each_vector (pixel) {
        Triples points = vectors_at(rays->starts, pixel);
        Floats texel_cm = affine_at(&map->divisor, points) * map->texel_cm;
        for_each_axis (axis)
            points.axes[axis] += load_floats(rays->offsets[axis] + pixel) * texel_cm;
        Floats inverse = 1 / affine_at(&map->divisor, points);
        Floats x = affine_at(&map->column, points) * inverse;
        Floats y = affine_at(&map->row, points) * inverse;
        Mask is_blocked = is_less(all(0), inverse) & is_less(all(0), x) &
                          is_less(x, all((float)(map->width - 1))) & is_less(all(0), y) &
                          is_less(y, all((float)(map->height - 1)));
        if (bits_of(is_blocked)) {
            Floats nearness = affine_at(&map->nearness, points) * inverse;
            Floats limit = inverse * (MAP_DIFFERENCE_MAX_TEXELS * map->texel_cm);
            Words column = choose(is_blocked, truncated(x), all_words(0));
            Words row = choose(is_blocked, truncated(y), all_words(0));
            uint32_t indices[LANES];
            store(indices, short_product(row, all_words((uint32_t)map->width)) + column);
            Floats across = x - floor_of(x);
            Floats upper = differences_across(map->texels, indices, across, nearness, limit);
            Floats lower =
                differences_across(map->texels + map->width, indices, across, nearness, limit);
            is_blocked &= is_less(all(0), upper + (lower - upper) * (y - floor_of(y)));
        }
        include_pixels(&blocked, pixel, is_blocked);
    }
    return blocked;
}

SIMD_TARGET static void mark_shadowed(Tile tile, TileMask pixels)
{
    Visibility buffer = *tile.buffer;
    for (int y = 0; y < TILE_HEIGHT; y++) {
        Tag *tags = visibility_row(&buffer, tile.y + y).tags + tile.x;
        for (int x = 0; x < TILE_WIDTH; x += LANES) {
            Words old = load(tags + x);
            store_where(mask_of(pixels.rows[y] >> x) & ~is_same(old, all_words(TAG_SKY)), tags + x,
                        old | TAG_SHADOWED);
        }
    }
}

#define SIMD_SHADOW_KERNELS                                                               \
    {                                                                                     \
        bound_tiles, cull_casters, start_rays, find_offsets, trace_box, trace_polyhedron, \
            trace_quadric, trace_map, mark_shadowed                                       \
    }
