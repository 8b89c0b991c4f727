// Projection and scan conversion: which pixels lie inside a convex outline on the screen.
#pragma once

#include "common/base/maths.h"
#include "common/image/image.h"

// A triangle that is this close to edge-on may face either way, so its rows decide.
#define EDGE_ON_AREA_PX2 1e-6

// Edges that meet exactly on a row's centre line could swap places there by rounding, and overlap.
// Adding and removing the large number rounds y to a step of 2^-24, and half a step more keeps it
// off the line.
#define ROW_ROUNDER 0x1.8p28
#define ROW_NUDGE 0x1p-25

// Anything farther is drawn as if it were here, which keeps its inverse depth above the sky's.
#define INVERSE_DEPTH_MIN 1e-9

typedef struct ScreenPoint {
    double x, y, inverse_depth;
    int column, row; // the first whose centre lies past the point, held within the image
} ScreenPoint;

// The pixels whose centres lie in one triangle: on each row from `top` up to `bottom`, the columns
// from left[y] up to right[y]. A row is empty unless left[y] < right[y].
typedef struct Coverage {
    int top, bottom;
    int left[IMAGE_SIDE_MAX], right[IMAGE_SIDE_MAX];
    double nearest, farthest; // as inverse depths
} Coverage;

// The result is from `low` to `high`, even for NaN.
static inline int first_centre_past(double position, int low, int high)
{
    return (int)clamp(position + 0.5, low, high + 0.5);
}

// From a mesh's space to the view's (forward, right, up), and on to the screen.
typedef struct Projection {
    Basis axes;
    Vec3 origin_cm;
    Intrinsics pinhole;
    int width, height;
} Projection;

static inline Vec3 point_in_view(const Projection *projection, Vec3 mesh_point)
{
    return vec3_add(projection->origin_cm, basis_to_world(&projection->axes, mesh_point));
}

static inline ScreenPoint point_on_screen(const Projection *projection, Vec3 mesh_point)
{
    Vec3 point = point_in_view(projection, mesh_point);
    double inverse_depth = 1 / point.x;
    double x = projection->pinhole.cx + projection->pinhole.fx * point.y * inverse_depth;
    double y = projection->pinhole.cy - projection->pinhole.fy * point.z * inverse_depth;
    y = (y + ROW_ROUNDER) - ROW_ROUNDER + ROW_NUDGE;
    return (ScreenPoint){x, y, greater(inverse_depth, INVERSE_DEPTH_MIN),
                         first_centre_past(x, 0, projection->width),
                         first_centre_past(y, 0, projection->height)};
}

// Its column and its row, side by side.
static inline uint64_t screen_cell(const ScreenPoint *point)
{
    return (uint32_t)point->column | (uint64_t)(uint32_t)point->row << 32;
}

// Whether it crosses a column of centres and a row of them. Most triangles of a dense mesh do not.
// It has no branches, because they would be mispredicted.
static inline bool coverage_is_possible(const ScreenPoint *a, const ScreenPoint *b,
                                        const ScreenPoint *c)
{
    uint64_t first = screen_cell(a), changes = (first ^ screen_cell(b)) | (first ^ screen_cell(c));
    return ((uint32_t)changes != 0) & (changes >> 32 != 0);
}

static inline bool coverage_may_be_clockwise(const ScreenPoint *a, const ScreenPoint *b,
                                             const ScreenPoint *c)
{
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x) > -EDGE_ON_AREA_PX2;
}

// Returns whether a pixel is covered. An outline that runs anticlockwise covers none.
bool coverage_trace(const ScreenPoint *points, int count, Coverage *coverage);
