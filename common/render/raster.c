#include "common/render/raster.h"

// A triangle gains at most one corner from each of its two cuts, unless rounding bends it.
#define POLYGON_CORNERS_MAX 6
#define LIMIT_COUNT 6

// A triangle that is this close to edge-on may face either way, so its rows decide.
#define EDGE_ON_AREA_PX2 1e-6

typedef struct Raster {
    const View *view;
    const Mesh *mesh;
    Basis axes; // from the mesh's space to the view's: forward, right, up
    Vec3 origin_cm;
    bool mirrored;
    // What can be seen, in the mesh's space. Triangles are cut only by the first two.
    HalfSpace limits[LIMIT_COUNT];
    Coverage *coverage;
    RasterVisitor *visit;
    void *context;
} Raster;

enum {
    LIMIT_NEAR,
    LIMIT_KEPT,
    LIMIT_FIRST_SIDE
};

typedef struct Polygon {
    int count;
    Vec3 corners[POLYGON_CORNERS_MAX];
} Polygon;

typedef struct ScreenPoint {
    double x, y, depth_cm;
    int column, row; // the first whose centre lies past the point, held within the image
} ScreenPoint;

typedef enum Overlap {
    OVERLAP_NONE,
    OVERLAP_PART,
    OVERLAP_WHOLE,
} Overlap;

Placement placement_of_actor(const Actor *actor)
{
    Vec3 stretch = actor->stretch;
    return (Placement){
        .axes = {vec3_scale(actor->axes.forward, stretch.x),
                 vec3_scale(actor->axes.right, stretch.y), vec3_scale(actor->axes.up, stretch.z)},
        .origin_cm = actor->pose.location_cm,
        .mirrored = stretch.x * stretch.y * stretch.z < 0,
    };
}

static double margin(const HalfSpace *space, Vec3 point)
{
    return vec3_dot(space->normal, point) + space->offset;
}

static Polygon cut_polygon(const Polygon *polygon, const HalfSpace *space)
{
    Polygon kept = {0};
    for (int i = 0; i < polygon->count; i++) {
        Vec3 from = polygon->corners[i], to = polygon->corners[(i + 1) % polygon->count];
        bool from_inside = margin(space, from) >= 0;
        if (from_inside)
            kept.corners[kept.count++] = from;
        if (from_inside == (margin(space, to) >= 0))
            continue;
        // Always from the inside out, so that both owners of an edge cut it at the same point.
        Vec3 inner = from_inside ? from : to, outer = from_inside ? to : from;
        double share = margin(space, inner) / (margin(space, inner) - margin(space, outer));
        kept.corners[kept.count++] = vec3_along(inner, vec3_sub(outer, inner), share);
    }
    return kept;
}

static inline int first_centre_past(double position, int low, int high)
{
    return (int)clamp(position + 0.5, low, high);
}

static inline ScreenPoint project(const Raster *raster, Vec3 mesh_point)
{
    const View *view = raster->view;
    Vec3 point = vec3_add(raster->origin_cm, basis_to_world(&raster->axes, mesh_point));
    double inverse_depth = 1 / point.x;
    double x = view->pinhole.cx + view->pinhole.fx * point.y * inverse_depth;
    double y = view->pinhole.cy - view->pinhole.fy * point.z * inverse_depth;
    return (ScreenPoint){x, y, point.x, first_centre_past(x, 0, view->width),
                         first_centre_past(y, 0, view->height)};
}

// The columns depend on the edge alone, not on which triangle asks. So where one triangle stops,
// its neighbour starts, whatever the rounding.
static void trace_edge(const ScreenPoint *upper, const ScreenPoint *lower, int *columns)
{
    double slope = (lower->x - upper->x) / (lower->y - upper->y);
    int low = MIN(upper->column, lower->column), high = MAX(upper->column, lower->column);
    for (int y = upper->row, end = lower->row; y < end; y++)
        columns[y] = first_centre_past(upper->x + (y + 0.5 - upper->y) * slope, low, high);
}

// Clockwise edges run down the right side and up the left. Returns whether a pixel is covered.
static bool trace_outline(const ScreenPoint *points, int count, Coverage *coverage)
{
    coverage->top = coverage->bottom = points[0].row;
    coverage->nearest_cm = coverage->farthest_cm = points[0].depth_cm;
    const ScreenPoint *from = &points[count - 1];
    for (const ScreenPoint *to = points; to < points + count; from = to++) {
        if (from->row < to->row)
            trace_edge(from, to, coverage->right);
        else if (from->row > to->row)
            trace_edge(to, from, coverage->left);
        coverage->top = MIN(coverage->top, to->row);
        coverage->bottom = MAX(coverage->bottom, to->row);
        coverage->nearest_cm = lesser(coverage->nearest_cm, to->depth_cm);
        coverage->farthest_cm = greater(coverage->farthest_cm, to->depth_cm);
    }
    while (coverage->top < coverage->bottom &&
           coverage->left[coverage->top] >= coverage->right[coverage->top])
        coverage->top++;
    return coverage->top < coverage->bottom;
}

static bool cover_whole_triangle(const Raster *raster, Vec3 first, Vec3 second, Vec3 third)
{
    ScreenPoint points[] = {project(raster, first), project(raster, second),
                            project(raster, third)};
    const ScreenPoint *a = &points[0], *b = &points[1], *c = &points[2];
    // Most triangles of a dense mesh end here. One branch mispredicts less often than three.
    bool between_rows = (a->row == b->row) & (a->row == c->row);
    bool between_columns = (a->column == b->column) & (a->column == c->column);
    bool faces_away =
        (b->x - a->x) * (c->y - a->y) - (b->y - a->y) * (c->x - a->x) < -EDGE_ON_AREA_PX2;
    if (between_rows | between_columns | faces_away)
        return false;
    return trace_outline(points, 3, raster->coverage);
}

static bool cover_cut_triangle(const Raster *raster, Vec3 first, Vec3 second, Vec3 third)
{
    Polygon polygon = {3, {first, second, third}};
    polygon = cut_polygon(&polygon, &raster->limits[LIMIT_KEPT]);
    polygon = cut_polygon(&polygon, &raster->limits[LIMIT_NEAR]);
    ScreenPoint points[POLYGON_CORNERS_MAX];
    for (int i = 0; i < polygon.count; i++)
        points[i] = project(raster, polygon.corners[i]);
    return polygon.count >= 3 && trace_outline(points, polygon.count, raster->coverage);
}

static inline bool needs_no_cut(const Raster *raster, Vec3 corner)
{
    return margin(&raster->limits[LIMIT_NEAR], corner) >= 0 &&
           margin(&raster->limits[LIMIT_KEPT], corner) >= 0;
}

static void raster_node(const Raster *raster, const MeshNode *node, Overlap overlap)
{
    const Vec3 *vertices = raster->mesh->vertices;
    const Triangle *triangle = raster->mesh->triangles + node->first_triangle;
    for (const Triangle *end = triangle + node->triangle_count; triangle < end; triangle++) {
        Vec3 a = vertices[triangle->corners[0]];
        Vec3 b = vertices[triangle->corners[raster->mirrored ? 2 : 1]];
        Vec3 c = vertices[triangle->corners[raster->mirrored ? 1 : 2]];
        bool whole =
            overlap == OVERLAP_WHOLE ||
            (needs_no_cut(raster, a) && needs_no_cut(raster, b) && needs_no_cut(raster, c));
        if (whole ? cover_whole_triangle(raster, a, b, c) : cover_cut_triangle(raster, a, b, c))
            raster->visit(raster->context, triangle, raster->coverage);
    }
}

static Overlap overlap_with_view(const Raster *raster, Bounds bounds)
{
    Vec3 centre = bounds_centre(bounds), half_size = bounds_half_size(bounds);
    Overlap overlap = OVERLAP_WHOLE;
    for (const HalfSpace *limit = raster->limits; limit < raster->limits + LIMIT_COUNT; limit++) {
        double reach = vec3_dot(vec3_abs(limit->normal), half_size);
        if (margin(limit, centre) < -reach)
            return OVERLAP_NONE;
        if (margin(limit, centre) < reach)
            overlap = OVERLAP_PART;
    }
    return overlap;
}

// Carries a half-space from the view's space into the mesh's.
static HalfSpace view_limit(const Raster *raster, Vec3 normal, double offset)
{
    return (HalfSpace){basis_to_local(&raster->axes, normal),
                       vec3_dot(normal, raster->origin_cm) + offset};
}

static void set_limits(Raster *raster, HalfSpace kept)
{
    raster->limits[LIMIT_NEAR] = view_limit(raster, (Vec3){1, 0, 0}, -VIEW_NEAR_CM);
    raster->limits[LIMIT_KEPT] = kept;
    Intrinsics pinhole = raster->view->pinhole;
    HalfSpace *sides = &raster->limits[LIMIT_FIRST_SIDE];
    sides[0] = view_limit(raster, (Vec3){pinhole.cx, pinhole.fx, 0}, 0);
    sides[1] = view_limit(raster, (Vec3){pinhole.cx, -pinhole.fx, 0}, 0);
    sides[2] = view_limit(raster, (Vec3){pinhole.cy, 0, pinhole.fy}, 0);
    sides[3] = view_limit(raster, (Vec3){pinhole.cy, 0, -pinhole.fy}, 0);
}

void raster_mesh(const View *view, const Mesh *mesh, const Placement *placement, Coverage *coverage,
                 RasterVisitor *visit, void *context)
{
    Raster raster = {
        .view = view,
        .mesh = mesh,
        .axes = {basis_to_local(&view->axes, placement->axes.forward),
                 basis_to_local(&view->axes, placement->axes.right),
                 basis_to_local(&view->axes, placement->axes.up)},
        .origin_cm = basis_to_local(&view->axes, vec3_sub(placement->origin_cm, view->eye_cm)),
        .mirrored = placement->mirrored,
        .coverage = coverage,
        .visit = visit,
        .context = context,
    };
    set_limits(&raster, placement->kept);

    const MeshNode *node;
    for (MeshWalk walk = mesh_walk(mesh); (node = mesh_walk_next(&walk));) {
        Overlap overlap = overlap_with_view(&raster, node->bounds);
        if (overlap == OVERLAP_WHOLE || (overlap == OVERLAP_PART && !mesh_walk_enter(&walk, node)))
            raster_node(&raster, node, overlap);
    }
}
