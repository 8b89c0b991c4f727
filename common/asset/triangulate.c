#include "common/asset/triangulate.h"

#include "common/base/memory.h"

// Of the square of the polygon's size. A smaller turn is rounding, and counts as going straight.
#define STRAIGHT_SHARE 1e-13

// In the polygon's plane, seen so that the outline turns left.
typedef struct Corner {
    double x, y;
    struct Corner *previous, *next;
    double turn;     // positive where the outline is convex
    bool is_blocked; // it was found to be no ear, which lasts until a neighbour is clipped
} Corner;

typedef struct Outline {
    Corner *corners;
    double straight;
    uint32_t unconvex_count;
} Outline;

static double turn_through(const Corner *a, const Corner *b, const Corner *c)
{
    return (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x);
}

static bool is_convex(const Outline *outline, const Corner *corner)
{
    return corner->turn > outline->straight;
}

static void measure(Outline *outline, Corner *corner)
{
    outline->unconvex_count -= !is_convex(outline, corner);
    corner->turn = turn_through(corner->previous, corner, corner->next);
    corner->is_blocked = false;
    outline->unconvex_count += !is_convex(outline, corner);
}

// Drops the axis that the polygon faces most.
static Outline flatten(const Vec3 *points, uint32_t count)
{
    Vec3 normal = {0};
    for (uint32_t i = 2; i < count; i++)
        normal = vec3_add(
            normal, vec3_cross(vec3_sub(points[i - 1], points[0]), vec3_sub(points[i], points[0])));
    Vec3 size = vec3_abs(normal);
    int axis = size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
    double side = vec3_axis(normal, axis) < 0 ? -1 : 1;

    Outline outline = {memory_new(count, sizeof(Corner)), .unconvex_count = count};
    for (uint32_t i = 0; i < count; i++) {
        Vec3 offset = vec3_sub(points[i], points[0]);
        outline.corners[i] = (Corner){
            .x = vec3_axis(offset, (axis + 1) % 3),
            .y = vec3_axis(offset, (axis + 2) % 3) * side,
            .previous = &outline.corners[(i + count - 1) % count],
            .next = &outline.corners[(i + 1) % count],
        };
        outline.straight = greater(outline.straight, vec3_dot(offset, offset) * STRAIGHT_SHARE);
    }
    for (uint32_t i = 0; i < count; i++)
        measure(&outline, &outline.corners[i]);
    return outline;
}

static bool coincide(const Corner *a, const Corner *b)
{
    return a->x == b->x && a->y == b->y;
}

// A corner may be at the same place as one of the ear's own, where a hole is joined on.
static bool intrudes(const Outline *outline, const Corner *other, const Corner *tip)
{
    const Corner *a = tip->previous, *c = tip->next;
    return turn_through(c, a, other) >= -outline->straight &&
           turn_through(a, tip, other) >= -outline->straight &&
           turn_through(tip, c, other) >= -outline->straight && !coincide(other, a) &&
           !coincide(other, tip) && !coincide(other, c);
}

// A spike has no width, and a repeated corner is the shortest of spikes.
static bool is_spike(const Outline *outline, const Corner *tip)
{
    const Corner *a = tip->previous, *c = tip->next;
    return fabs(tip->turn) <= outline->straight &&
           (a->x - tip->x) * (c->x - tip->x) + (a->y - tip->y) * (c->y - tip->y) >= 0;
}

static bool is_ear(const Outline *outline, Corner *tip)
{
    if (tip->is_blocked || !is_convex(outline, tip))
        return false;
    if (outline->unconvex_count > 0)
        for (const Corner *other = tip->next->next; other != tip->previous && !tip->is_blocked;
             other = other->next)
            tip->is_blocked = !is_convex(outline, other) && intrudes(outline, other, tip);
    return !tip->is_blocked;
}

// Spikes go first, as they hide which way the outline turns. Without an ear, clipping the flattest
// corner does the least harm.
static Corner *choose_tip(const Outline *outline, Corner *start)
{
    Corner *corner = start, *flattest = start;
    if (outline->unconvex_count > 0)
        do {
            if (is_spike(outline, corner))
                return corner;
        } while ((corner = corner->next) != start);
    do {
        if (is_ear(outline, corner))
            return corner;
        if (fabs(corner->turn) < fabs(flattest->turn))
            flattest = corner;
    } while ((corner = corner->next) != start);
    return flattest;
}

static Triangle clip(Outline *outline, Corner *tip)
{
    Corner *a = tip->previous, *c = tip->next, *first = outline->corners;
    outline->unconvex_count -= !is_convex(outline, tip);
    a->next = c;
    c->previous = a;
    measure(outline, a);
    measure(outline, c);
    return (Triangle){{(uint32_t)(a - first), (uint32_t)(tip - first), (uint32_t)(c - first)}};
}

void polygon_triangulate(const Vec3 *points, uint32_t count, Triangle *triangles)
{
    if (count == 3) {
        triangles[0] = (Triangle){{0, 1, 2}};
        return;
    }
    Outline outline = flatten(points, count);
    Corner *start = &outline.corners[1];
    for (uint32_t i = 0; i + 2 < count; i++) {
        Corner *tip = choose_tip(&outline, start);
        triangles[i] = clip(&outline, tip);
        // Passing over a corner gives stouter triangles than a fan does.
        start = tip->next->next;
    }
    free(outline.corners);
}
