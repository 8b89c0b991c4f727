#include "common/render/shadow_map.h"

#include <float.h>

#include "common/render/cutout.h"

// A texel is at most as wide as a pixel is where the shadow may come nearest to the eye, or here.
#define DETAIL_NEAREST_CM 200.0
// The maps of a posed actor are drawn for each image, so they are this much coarser.
#define POSED_COARSENESS 2
// The longest side of a map for the sun, which rises with the size of the image.
#define SIDE_LIMIT_MIN 512
#define SIDE_LIMIT_MAX 2048
#define SIDES_PER_IMAGE 4
// A lamp has six maps, so each is this much smaller.
#define CUBE_SIDE_DIVISOR 4
#define TEXELS_ACROSS_MIN 16
// How far from a lamp the caster that is around it is taken to be.
#define ROOM_REACH_CM 400.0
// Around the caster or the face, for the filter and the offsets.
#define MARGIN_TEXELS 6
// The sun is drawn as a lamp this many of the caster's radii away.
#define SUN_DISTANCE 1e5

typedef struct ShadowMap {
    Link link;
    uint64_t key;
    size_t bytes;
    float texels[];
} ShadowMap;

// All that a map is drawn from. Points are measured from the caster's location, so that copies of a
// mesh share their map for the sun.
typedef struct MapView {
    View view; // its axes have any length, and its focal length is 1
    Placement placement;
    double reach;                           // along the view's forward axis
    double nearness_origin, nearness_scale; // nearness is (inverse depth - origin) * scale
} MapView;

static double power_of_two_below(double value)
{
    int exponent;
    frexp(value, &exponent);
    return ldexp(0.5, exponent);
}

static int side_limit(MapDetail detail)
{
    int wanted = SIDES_PER_IMAGE * MAX(detail.view->width, detail.view->height);
    int side = MIN(MAX((int)power_of_two_below(wanted), SIDE_LIMIT_MIN), SIDE_LIMIT_MAX);
    return MAX(side / detail.coarseness, TEXELS_ACROSS_MIN);
}

static Bounds bounds_from_eye(const Caster *caster)
{
    const float *min = caster->bounds.min, *max = caster->bounds.max;
    return (Bounds){{min[0], min[1], min[2]}, {max[0], max[1], max[2]}};
}

// A power of two, so that most moves of the camera keep the map.
static double wanted_texel_cm(MapDetail detail, const ShadowLight *light, const Caster *caster)
{
    Bounds bounds = bounds_from_eye(caster);
    Vec3 centre = bounds_centre(bounds), toward = light->sun_direction;
    double radius_cm = greater(vec3_length(bounds_half_size(bounds)), 1e-3);
    if (light->lamp)
        toward = vec3_unit(
            vec3_sub(vec3_sub(light->lamp->pose.location_cm, detail.view->eye_cm), centre));
    Vec3 nearest = vec3_along(centre, toward, -greater(vec3_dot(centre, toward), 0));
    double distance_cm = greater(vec3_length(nearest) - radius_cm, DETAIL_NEAREST_CM);
    int coarseness = detail.coarseness * (caster->is_posed ? POSED_COARSENESS : 1);
    return power_of_two_below(lesser(distance_cm / detail.view->pinhole.fx * coarseness,
                                     2 * radius_cm / (TEXELS_ACROSS_MIN / 2.0)));
}

double shadow_map_texels(MapDetail detail, const ShadowLight *light, const Caster *caster)
{
    double across = 2 * vec3_length(bounds_half_size(bounds_from_eye(caster))) /
                    wanted_texel_cm(detail, light, caster);
    double limit = side_limit(detail) / (light->lamp ? (double)CUBE_SIDE_DIVISOR : 1);
    double side = lesser(across, limit) + 2 * MARGIN_TEXELS;
    return side * side * (light->lamp ? CUBE_FACES : 1);
}

// Of the placed mesh, along those axes.
static Bounds placed_bounds(const Mesh *mesh, const Placement *placement, const Basis *axes)
{
    Bounds bounds = mesh->nodes[0].bounds;
    Basis reach = {vec3_abs(basis_to_local(axes, placement->axes.forward)),
                   vec3_abs(basis_to_local(axes, placement->axes.right)),
                   vec3_abs(basis_to_local(axes, placement->axes.up))};
    return bounds_around(
        basis_to_local(axes, basis_to_world(&placement->axes, bounds_centre(bounds))),
        basis_to_world(&reach, bounds_half_size(bounds)));
}

static void set_size(View *view, double width, double height)
{
    view->width = (int)width + 2 * MARGIN_TEXELS;
    view->height = (int)height + 2 * MARGIN_TEXELS;
    view->pinhole = (Intrinsics){1, 1, view->width / 2.0, view->height / 2.0};
}

// Of the quantity dot(slope, point - origin) + offset. The origin is measured from the eye.
static AffineRow row_from(Vec3 origin, Vec3 slope, double offset)
{
    return affine_row(slope, offset - vec3_dot(slope, origin));
}

static void aim_from_sun(const MapRequest *request, MapView *map, MapProjection *projection)
{
    Vec3 sun = request->light->sun_direction;
    Vec3 right =
        vec3_unit(vec3_cross(sun, fabs(sun.z) < 0.999 ? (Vec3){0, 0, 1} : (Vec3){1, 0, 0}));
    Basis axes = {sun, right, vec3_cross(sun, right)};
    Bounds bounds = placed_bounds(request->posed->mesh, &map->placement, &axes);
    Vec3 size = vec3_sub(bounds.max, bounds.min);
    Vec3 centre = basis_to_world(&axes, bounds_centre(bounds));
    double radius_cm = greater(vec3_length(size) / 2, 1e-3);
    double texel_cm = greater(wanted_texel_cm(request->detail, request->light, request->caster),
                              greater(size.y, size.z) / side_limit(request->detail));
    set_size(&map->view, size.y / texel_cm, size.z / texel_cm);
    map->view.eye_cm = vec3_along(centre, sun, SUN_DISTANCE * radius_cm);
    map->view.axes =
        (Basis){vec3_scale(sun, -1 / radius_cm), vec3_scale(axes.right, SUN_DISTANCE / texel_cm),
                vec3_scale(axes.up, SUN_DISTANCE / texel_cm)};
    map->reach = INFINITY;
    map->nearness_origin = 1 / SUN_DISTANCE;
    map->nearness_scale = SUN_DISTANCE * SUN_DISTANCE * radius_cm;

    Vec3 origin =
        vec3_add(vec3_sub(request->posed->pose.location_cm, request->detail.view->eye_cm), centre);
    *projection = (MapProjection){
        {.offset = 1},
        row_from(origin, vec3_scale(axes.right, 1 / texel_cm), map->view.pinhole.cx - 0.5),
        row_from(origin, vec3_scale(axes.up, -1 / texel_cm), map->view.pinhole.cy - 0.5),
        row_from(origin, sun, 0),
        (float)texel_cm};
}

// The slopes, from -1 to 1, at which a lamp's face sees one axis of a box.
typedef struct Slopes {
    double middle, width;
} Slopes;

static Slopes slopes_between(double low_cm, double high_cm, double nearest_cm, double farthest_cm)
{
    double low = greater(lesser(low_cm / nearest_cm, low_cm / farthest_cm), -1);
    double high = lesser(greater(high_cm / nearest_cm, high_cm / farthest_cm), 1);
    return (Slopes){(low + high) / 2, high - low};
}

// The face is cropped to the caster. Returns false if none of that is left.
static bool aim_from_lamp(const MapRequest *request, MapView *map, MapProjection *projection)
{
    static const Vec3 UNITS[] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
    const Actor *lamp = request->light->lamp;
    int axis = request->face / 2;
    Basis axes = {vec3_scale(UNITS[axis], request->face % 2 ? -1 : 1), UNITS[(axis + 1) % 3],
                  UNITS[(axis + 2) % 3]};
    map->view.eye_cm = vec3_sub(lamp->pose.location_cm, request->posed->pose.location_cm);
    Bounds bounds = placed_bounds(request->posed->mesh, &map->placement, &axes);
    Vec3 eye = basis_to_local(&axes, map->view.eye_cm);
    Vec3 min = vec3_sub(bounds.min, eye), max = vec3_sub(bounds.max, eye);
    if (max.x <= VIEW_NEAR_CM)
        return false;
    Slopes across = slopes_between(min.y, max.y, greater(min.x, VIEW_NEAR_CM), max.x);
    Slopes up = slopes_between(min.z, max.z, greater(min.x, VIEW_NEAR_CM), max.x);
    if (!(across.width > 0 && up.width > 0))
        return false;

    double distance_cm = greater(vec3_distance(bounds_centre(bounds), eye),
                                 lesser(vec3_length(bounds_half_size(bounds)), ROOM_REACH_CM));
    double limit = side_limit(request->detail) / (double)CUBE_SIDE_DIVISOR;
    double texels_per_slope =
        lesser(distance_cm / wanted_texel_cm(request->detail, request->light, request->caster),
               limit / greater(across.width, up.width));
    set_size(&map->view, across.width * texels_per_slope, up.width * texels_per_slope);
    Vec3 right = vec3_scale(vec3_along(axes.right, axes.forward, -across.middle), texels_per_slope);
    Vec3 above = vec3_scale(vec3_along(axes.up, axes.forward, -up.middle), texels_per_slope);
    map->view.axes = (Basis){axes.forward, right, above};
    map->reach = lamp->light.radius_cm;
    map->nearness_scale = 1;

    Vec3 origin = vec3_sub(lamp->pose.location_cm, request->detail.view->eye_cm);
    Intrinsics pinhole = map->view.pinhole;
    *projection = (MapProjection){
        row_from(origin, axes.forward, 0),
        row_from(origin, vec3_along(right, axes.forward, pinhole.cx - 0.5), 0),
        row_from(origin, vec3_sub(vec3_scale(axes.forward, pinhole.cy - 0.5), above), 0),
        {.offset = 1},
        (float)(1 / texels_per_slope)};
    return true;
}

// Drawing

typedef struct MapPass {
    const MapView *map;
    const Actor *actor;
    Projection projection;
    bool may_have_holes, may_glow;
    float *texels;
} MapPass;

static bool is_in_reach(void *context, Patch patch, double nearest_cm)
{
    (void)patch;
    return nearest_cm < ((const MapPass *)context)->map->reach;
}

static TriangleSet leave_micro_triangles(void *context, const Cluster *cluster, TriangleSet set)
{
    (void)context;
    (void)cluster;
    return set;
}

static bool is_emissive(const Actor *actor, uint32_t triangle)
{
    const Mesh *mesh = actor->mesh;
    return color_pack(actor->material.emissive) != 0 ||
           (mesh->material_count > 0 && !actor->material.texture &&
            color_pack(mesh->materials[mesh->surfaces[triangle].material].emissive) != 0);
}

static bool is_part_of_shade(const MapPass *pass, uint32_t triangle, const Plane *plane)
{
    if (!is_emissive(pass->actor, triangle))
        return false;
    const Vec3 corners[] = {plane->corner, vec3_add(plane->corner, plane->to_second),
                            vec3_add(plane->corner, plane->to_third)};
    for (int i = 0; i < 3; i++)
        if (vec3_distance(basis_to_world(&pass->map->placement.axes, corners[i]),
                          pass->map->view.eye_cm) > LAMP_SHADE_CM / 2)
            return false;
    return true;
}

// Of the dot product with each texel's ray.
static DepthPlane across_map(const View *view, Vec3 vector)
{
    return (DepthPlane){vector.x + vector.y * (0.5 - view->pinhole.cx) +
                            vector.z * (view->pinhole.cy - 0.5),
                        vector.y, -vector.z};
}

static double plane_at(const DepthPlane *plane, int x, int y)
{
    return plane->first + plane->per_y * y + plane->per_x * x;
}

typedef int32_t TermMask __attribute__((vector_size(sizeof(Terms))));

static inline Terms choose_terms(TermMask mask, Terms chosen, Terms otherwise)
{
    return (Terms)((mask & (TermMask)chosen) | (~mask & (TermMask)otherwise));
}

// Four texels at a time. It may rewrite those past the end, unchanged.
static inline void draw_span(float *texels, int count, float start, float per_x, float high)
{
    Terms columns = {0, 1, 2, 3}, highs = {high, high, high, high};
    for (int x = 0; x < count; x += 4, columns += 4) {
        Terms old, nearness = start + per_x * columns;
        memcpy(&old, texels + x, sizeof old);
        nearness = choose_terms(nearness < highs, nearness, highs);
        nearness = choose_terms((nearness > old) & (columns < (float)count), nearness, old);
        memcpy(texels + x, &nearness, sizeof nearness);
    }
}

static void draw_triangle(void *context, uint32_t triangle, const Coverage *coverage)
{
    const MapPass *pass = context;
    const MapView *map = pass->map;
    Plane plane = plane_of(pass->actor->mesh, triangle);
    if (pass->may_glow && is_part_of_shade(pass, triangle, &plane))
        return;
    Vec3 corner = point_in_view(&pass->projection, plane.corner);
    Vec3 to_second = basis_to_world(&pass->projection.axes, plane.to_second);
    Vec3 to_third = basis_to_world(&pass->projection.axes, plane.to_third);
    Vec3 normal = vec3_cross(to_second, to_third);
    double per_volume = 1 / vec3_dot(normal, corner);
    DepthPlane depth = across_map(&map->view, vec3_scale(normal, per_volume));
    Cutout cutout;
    bool has_holes = pass->may_have_holes && cutout_of(pass->actor->mesh, triangle, &cutout);
    DepthPlane second = {0}, third = {0};
    if (has_holes) {
        second = across_map(&map->view, vec3_scale(vec3_cross(to_third, corner), per_volume));
        third = across_map(&map->view, vec3_scale(vec3_cross(corner, to_second), per_volume));
    }
    // The corners bound it, since a triangle seen edge-on gives any number.
    double origin = map->nearness_origin, scale = map->nearness_scale;
    float low = (float)((coverage->farthest - origin) * scale);
    float high = (float)((coverage->nearest - origin) * scale);
    float per_x = (float)clamp(depth.per_x * scale, -FLT_MAX, FLT_MAX);
    for (int y = coverage->top; y < coverage->bottom; y++) {
        float *texels = pass->texels + (size_t)y * (size_t)map->view.width;
        int left = coverage->left[y], right = coverage->right[y];
        float start = (float)clamp((plane_at(&depth, left, y) - origin) * scale, low, high);
        if (!has_holes) {
            draw_span(texels + left, right - left, start, per_x, high);
            continue;
        }
        for (int x = left; x < right; x++) {
            float nearness = MIN(start + per_x * (float)(x - left), high);
            if (!(nearness > texels[x]))
                continue;
            double distance = 1 / plane_at(&depth, x, y);
            if (!cutout_is_hole(&cutout, (float)(plane_at(&second, x, y) * distance),
                                (float)(plane_at(&third, x, y) * distance)))
                texels[x] = nearness;
        }
    }
}

static ShadowMap *draw_map(Rasteriser *rasteriser, const MapView *view, const MapRequest *request)
{
    size_t count = (size_t)view->view.width * (size_t)view->view.height;
    size_t bytes = sizeof(ShadowMap) + count * sizeof(float) + sizeof(Terms);
    ShadowMap *map = memory_resize(NULL, 1, bytes);
    *map = (ShadowMap){.bytes = bytes};
    memset(map->texels, 0xfe, bytes - sizeof *map); // about -1.7e38
    MapPass pass = {view,
                    request->posed,
                    raster_projection(&view->view, &view->placement),
                    cutout_may_apply(request->posed),
                    request->light->lamp != NULL,
                    map->texels};
    raster_mesh(rasteriser, &view->view, request->posed->mesh, &view->placement,
                (RasterVisitor){is_in_reach, leave_micro_triangles, draw_triangle, &pass});
    return map;
}

// The cache

static void hash_basis(Hasher *hasher, const Basis *basis)
{
    hasher_add_vec3(hasher, basis->forward);
    hasher_add_vec3(hasher, basis->right);
    hasher_add_vec3(hasher, basis->up);
}

// The name of a mesh from a file is the hash of all that it holds.
static uint64_t key_of(const MapView *map, const Actor *actor)
{
    Hasher hasher = {0};
    hasher_add_text(&hasher, actor->mesh->name);
    hasher_add(&hasher, actor->mesh->shape_hash);
    hasher_add(&hasher, actor->material.texture != NULL);
    hasher_add(&hasher, color_pack(actor->material.emissive) != 0);
    hash_basis(&hasher, &map->placement.axes);
    hash_basis(&hasher, &map->view.axes);
    hasher_add_vec3(&hasher, map->view.eye_cm);
    hasher_add(&hasher, (uint64_t)map->view.width << 32 | (uint64_t)map->view.height);
    hasher_add_double(&hasher, map->reach);
    hasher_add_double(&hasher, map->nearness_scale);
    return hasher_finish(&hasher);
}

static const ShadowMap *find_or_draw(ShadowMapCache *cache, Rasteriser *rasteriser,
                                     const MapView *view, const MapRequest *request)
{
    if (request->caster->is_posed) {
        ShadowMap *map = draw_map(rasteriser, view, request);
        list_append(&cache->temporary, &map->link);
        return map;
    }
    uint64_t key = key_of(view, request->posed);
    ShadowMap *map = map_get(&cache->by_key, key);
    if (!map) {
        map = draw_map(rasteriser, view, request);
        map->key = key;
        map_put(&cache->by_key, key, map);
        cache->bytes += map->bytes;
    }
    list_unlink(&map->link);
    list_append(&cache->kept, &map->link);
    return map;
}

MapProjection shadow_map_get(ShadowMapCache *cache, Rasteriser *rasteriser,
                             const MapRequest *request)
{
    MapView map = {.placement = placement_of_actor(request->posed)};
    map.placement.origin_cm = (Vec3){0, 0, 0};
    MapProjection projection = {0};
    if (!request->light->lamp)
        aim_from_sun(request, &map, &projection);
    else if (!aim_from_lamp(request, &map, &projection))
        return projection;
    const Basis *axes = &map.view.axes;
    map.placement.mirrored ^= vec3_dot(vec3_cross(axes->forward, axes->right), axes->up) < 0;
    projection.width = map.view.width;
    projection.height = map.view.height;
    projection.texels = find_or_draw(cache, rasteriser, &map, request)->texels;
    return projection;
}

static void trim_to(ShadowMapCache *cache, size_t bytes)
{
    for (Link *link; (link = list_pop(&cache->temporary));)
        free(LIST_ITEM(link, ShadowMap, link));
    while (cache->bytes > bytes) {
        ShadowMap *map = LIST_ITEM(list_pop(&cache->kept), ShadowMap, link);
        map_remove(&cache->by_key, map->key);
        cache->bytes -= map->bytes;
        free(map);
    }
}

void shadow_map_cache_trim(ShadowMapCache *cache)
{
    trim_to(cache, cache->bytes_max);
}

size_t shadow_map_cache_bytes(const ShadowMapCache *cache)
{
    return cache->bytes + cache->by_key.capacity * sizeof(MapSlot);
}

void shadow_map_cache_free(ShadowMapCache *cache)
{
    trim_to(cache, 0);
    map_free(&cache->by_key);
}
