#include "common/render/raster.h"

// A triangle gains at most one corner from each of its two cuts, unless rounding bends it.
#define POLYGON_CORNERS_MAX 6
#define LIMIT_COUNT 6
// Far more than rounding can move a corner.
#define PATCH_MARGIN_PX 1e-3

typedef struct Raster {
    const View *view;
    const Mesh *mesh;
    Projection projection;
    bool mirrored, two_sided;
    // What can be seen, in the mesh's space. Triangles are cut only by the first two.
    HalfSpace limits[LIMIT_COUNT];
    Rasteriser *scratch;
    RasterVisitor visitor;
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

typedef enum Overlap {
    OVERLAP_NONE,
    OVERLAP_CUT, // it crosses a limit that cuts triangles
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
        // A mesh from a file may be open, or wound either way, or be a room.
        .two_sided = actor->mesh->shape_hash != 0,
    };
}

static double margin(const HalfSpace *space, Vec3 point)
{
    return vec3_dot(space->normal, point) + space->offset;
}

static void cut_polygon(Polygon *polygon, const HalfSpace *space)
{
    double margins[POLYGON_CORNERS_MAX];
    bool is_inside = true;
    for (int i = 0; i < polygon->count; i++) {
        margins[i] = margin(space, polygon->corners[i]);
        is_inside &= margins[i] >= 0;
    }
    if (is_inside)
        return;
    const Polygon whole = *polygon;
    polygon->count = 0;
    for (int from = 0; from < whole.count; from++) {
        int to = from + 1 < whole.count ? from + 1 : 0;
        bool from_inside = margins[from] >= 0;
        if (from_inside)
            polygon->corners[polygon->count++] = whole.corners[from];
        if (from_inside == (margins[to] >= 0))
            continue;
        // Always from the inside out, so that both owners of an edge cut it at the same point.
        int inner = from_inside ? from : to, outer = from_inside ? to : from;
        polygon->corners[polygon->count++] =
            vec3_along(whole.corners[inner], vec3_sub(whole.corners[outer], whole.corners[inner]),
                       margins[inner] / (margins[inner] - margins[outer]));
    }
}

static bool cover_cut_triangle(const Raster *raster, Triangle triangle)
{
    Polygon polygon;
    polygon.count = 3;
    for (int i = 0; i < 3; i++)
        polygon.corners[i] = raster->mesh->clusters.vertices[triangle.corners[i]];
    cut_polygon(&polygon, &raster->limits[LIMIT_KEPT]);
    cut_polygon(&polygon, &raster->limits[LIMIT_NEAR]);
    ScreenPoint points[POLYGON_CORNERS_MAX];
    for (int i = 0; i < polygon.count; i++)
        points[i] = point_on_screen(&raster->projection, polygon.corners[i]);
    for (int i = 2; i < polygon.count; i++)
        if (coverage_is_possible(&points[0], &points[i - 1], &points[i]) &&
            coverage_may_be_clockwise(&points[0], &points[i - 1], &points[i]))
            return coverage_trace(points, polygon.count, &raster->scratch->coverage);
    return false;
}

static bool cover_whole_triangle(const Raster *raster, const ScreenPoint *a, const ScreenPoint *b,
                                 const ScreenPoint *c)
{
    return coverage_may_be_clockwise(a, b, c) &&
           coverage_trace((ScreenPoint[]){*a, *b, *c}, 3, &raster->scratch->coverage);
}

static bool cover_side(const Raster *raster, const Cluster *cluster, int triangle, bool is_cut,
                       bool turned)
{
    if (is_cut) {
        const uint32_t *corners = cluster->triangles[triangle].corners;
        return cover_cut_triangle(
            raster, (Triangle){{corners[0], corners[1 + turned], corners[2 - turned]}});
    }
    return cover_whole_triangle(raster, cluster_corner(cluster, triangle, 0),
                                cluster_corner(cluster, triangle, 1 + turned),
                                cluster_corner(cluster, triangle, 2 - turned));
}

// Returns those with a corner beyond a limit that cuts, and adds to `outside` those wholly beyond.
static TriangleSet find_cut_triangles(const Raster *raster, const MeshNode *node,
                                      TriangleSet *outside)
{
    const MeshClusters *clusters = &raster->mesh->clusters;
    uint8_t breaches[3 * CLUSTER_TRIANGLES_MAX] = {0}; // a bit for each limit
    for (uint32_t i = 0; i < node->vertex_count; i++)
        for (int limit = 0; limit < LIMIT_FIRST_SIDE; limit++)
            breaches[i] |=
                (margin(&raster->limits[limit], clusters->vertices[node->first_vertex + i]) < 0)
                << limit;
    TriangleSet cut = 0;
    for (uint32_t i = 0; i < node->triangle_count; i++) {
        const uint32_t *corners = clusters->triangles[node->first_triangle + i].corners;
        int a = breaches[corners[0] - node->first_vertex],
            b = breaches[corners[1] - node->first_vertex],
            c = breaches[corners[2] - node->first_vertex];
        cut |= (TriangleSet)((a | b | c) != 0) << i;
        *outside |= (TriangleSet)((a & b & c) != 0) << i;
    }
    return cut;
}

// The triangles that need work are listed first. On a dense mesh, that is faster than a branch for
// each triangle, which no processor can predict.
static void raster_cluster(const Raster *raster, const MeshNode *node, Overlap overlap)
{
    const MeshClusters *clusters = &raster->mesh->clusters;
    const RasterVisitor *visitor = &raster->visitor;
    Cluster *cluster = &raster->scratch->cluster;
    cluster->triangles = clusters->triangles + node->first_triangle;
    cluster->first_triangle = node->first_triangle;
    cluster->first_vertex = node->first_vertex;
    raster->scratch->kernels->project(&raster->projection, clusters->vertices + node->first_vertex,
                                      node->vertex_count, cluster->points);

    TriangleSet whole = 0, outside = 0;
    for (int i = (int)node->triangle_count - 1; i >= 0; i--)
        whole = 2 * whole + coverage_is_possible(cluster_corner(cluster, i, 0),
                                                 cluster_corner(cluster, i, 1),
                                                 cluster_corner(cluster, i, 2));
    TriangleSet cut = overlap == OVERLAP_CUT ? find_cut_triangles(raster, node, &outside) : 0;
    whole &= ~cut;
    if (raster->two_sided)
        whole = visitor->visit_micro_triangles(visitor->context, cluster, whole);

    for (TriangleSet set = (whole | cut) & ~outside; set; set &= set - 1) {
        int i = __builtin_ctzll(set);
        bool is_cut = cut >> i & 1;
        if (cover_side(raster, cluster, i, is_cut, raster->mirrored) ||
            (raster->two_sided && cover_side(raster, cluster, i, is_cut, !raster->mirrored)))
            visitor->visit(visitor->context, node->first_triangle + i, &raster->scratch->coverage);
    }
}

static Overlap overlap_with_view(const Raster *raster, Bounds bounds)
{
    Vec3 centre = bounds_centre(bounds), half_size = bounds_half_size(bounds);
    Overlap overlap = OVERLAP_WHOLE;
    for (int i = 0; i < LIMIT_COUNT; i++) {
        const HalfSpace *limit = &raster->limits[i];
        double reach = vec3_dot(vec3_abs(limit->normal), half_size);
        if (margin(limit, centre) < -reach)
            return OVERLAP_NONE;
        if (margin(limit, centre) < reach && overlap == OVERLAP_WHOLE)
            overlap = i < LIMIT_FIRST_SIDE ? OVERLAP_CUT : OVERLAP_PART;
    }
    return overlap;
}

static bool may_matter(const Raster *raster, Bounds bounds)
{
    const Basis *axes = &raster->projection.axes;
    Basis reach = {vec3_abs(axes->forward), vec3_abs(axes->right), vec3_abs(axes->up)};
    Bounds seen = bounds_around(point_in_view(&raster->projection, bounds_centre(bounds)),
                                basis_to_world(&reach, bounds_half_size(bounds)));
    const View *view = raster->view;
    double nearest_cm = greater(seen.min.x, VIEW_NEAR_CM);
    Patch patch = patch_around(view, seen, view->pinhole.fx / nearest_cm, PATCH_MARGIN_PX);
    return !patch_is_empty(patch) &&
           raster->visitor.may_matter(raster->visitor.context, patch, nearest_cm);
}

// The nearer child goes first, so that it may hide the other.
static void raster_node(const Raster *raster, const MeshNode *node, Overlap overlap)
{
    if (overlap != OVERLAP_WHOLE)
        overlap = overlap_with_view(raster, node->bounds);
    if (overlap == OVERLAP_NONE || !may_matter(raster, node->bounds))
        return;
    if (node->triangle_count <= CLUSTER_TRIANGLES_MAX) {
        raster_cluster(raster, node, overlap);
        return;
    }
    const MeshNode *children[] = {node + 1, &raster->mesh->nodes[node->second_child]};
    Vec3 apart = vec3_sub(bounds_centre(children[0]->bounds), bounds_centre(children[1]->bounds));
    Vec3 ray = point_in_view(&raster->projection, bounds_centre(node->bounds));
    bool second_is_nearer = vec3_dot(basis_to_world(&raster->projection.axes, apart), ray) > 0;
    raster_node(raster, children[second_is_nearer], overlap);
    raster_node(raster, children[!second_is_nearer], overlap);
}

// Carries a half-space from the view's space into the mesh's.
static HalfSpace view_limit(const Raster *raster, Vec3 normal, double offset)
{
    return (HalfSpace){basis_to_local(&raster->projection.axes, normal),
                       vec3_dot(normal, raster->projection.origin_cm) + offset};
}

static void set_limits(Raster *raster, HalfSpace kept)
{
    raster->limits[LIMIT_NEAR] = view_limit(raster, (Vec3){1, 0, 0}, -VIEW_NEAR_CM);
    raster->limits[LIMIT_KEPT] = kept;
    for (int i = 0; i < VIEW_SIDE_COUNT; i++)
        raster->limits[LIMIT_FIRST_SIDE + i] = view_limit(raster, view_side(raster->view, i), 0);
}

Projection raster_projection(const View *view, const Placement *placement)
{
    return (Projection){
        .axes = {basis_to_local(&view->axes, placement->axes.forward),
                 basis_to_local(&view->axes, placement->axes.right),
                 basis_to_local(&view->axes, placement->axes.up)},
        .origin_cm = basis_to_local(&view->axes, vec3_sub(placement->origin_cm, view->eye_cm)),
        view->pinhole,
        view->width,
        view->height};
}

bool raster_box_may_matter(const View *view, Bounds bounds_cm, RasterVisitor visitor)
{
    static const Placement IN_WORLD = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
    Raster raster = {view, .projection = raster_projection(view, &IN_WORLD), .visitor = visitor};
    return may_matter(&raster, bounds_cm);
}

void raster_mesh(Rasteriser *rasteriser, const View *view, const Mesh *mesh,
                 const Placement *placement, RasterVisitor visitor)
{
    Raster raster = {
        .view = view,
        .mesh = mesh,
        .projection = raster_projection(view, placement),
        .mirrored = placement->mirrored,
        .two_sided = placement->two_sided,
        .scratch = rasteriser,
        .visitor = visitor,
    };
    set_limits(&raster, placement->kept);
    raster_node(&raster, mesh->nodes, OVERLAP_PART);
}
