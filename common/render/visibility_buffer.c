#include "common/render/visibility_buffer.h"

#include "common/model/versions.h"
#include "common/render/cutout.h"

_Static_assert(SCENE_SLOTS_MAX <= UINT16_MAX, "a face names its actor in 16 bits");

typedef struct ActorPass {
    VisibilityBuffer *vis_buffer;
    const Sky *sky;
    const Actor *actor;
    uint16_t owner;
    Placement placement;
    bool has_started;
    bool may_have_holes; // known once it has started
    // Of the latest face that was not a micro-triangle.
    Tag tag;
    DepthPlane depth;
} ActorPass;

_Static_assert(TILE_HEIGHT % BAND_HEIGHT == 0, "the buffer holds whole bands");

#define LINE_PIXELS (CACHE_LINE_BYTES / sizeof(Tag))

static void make_buffer(VisibilityBuffer *vis_buffer, View view)
{
    size_t row_stride =
        ((size_t)view.width + ROW_PADDING + LINE_PIXELS - 1) / LINE_PIXELS * LINE_PIXELS;
    // Whole tiles, and a row of sky above and below them for their neighbours.
    size_t pixel_count = row_stride * (size_t)(roundup(view.height, TILE_HEIGHT) + 2);
    array_reserve(&vis_buffer->inverse_depths,
                  pixel_count + pixel_count / BAND_HEIGHT + LINE_PIXELS);
    array_reserve(&vis_buffer->tags, pixel_count + LINE_PIXELS);
    Row first_row = {next_cache_line(vis_buffer->inverse_depths.items),
                     next_cache_line(vis_buffer->tags.items)};
    memset(first_row.inverse_depths, 0, pixel_count * sizeof(float));
    memset(first_row.tags, TAG_SKY, pixel_count * sizeof(Tag));
    vis_buffer->band_depths = first_row.inverse_depths + pixel_count;
    vis_buffer->buffer =
        (Visibility){{first_row.inverse_depths + row_stride, first_row.tags + row_stride},
                     row_stride,
                     view.width,
                     view.height};
}

void visibility_buffer_start(VisibilityBuffer *vis_buffer, View view)
{
    bool is_resized =
        vis_buffer->buffer.width != view.width || vis_buffer->buffer.height != view.height;
    if (is_resized)
        make_buffer(vis_buffer, view);
    if (is_resized || vis_buffer->view.pinhole.fx != view.pinhole.fx)
        shading_ray_lengths(&view, &vis_buffer->ray_lengths);
    vis_buffer->view = view;
    vis_buffer->rays = view_rays(&view);
    vis_buffer->corner_cosine =
        view.pinhole.fx / vec3_length((Vec3){view.pinhole.fx, view.pinhole.cx, view.pinhole.cy});
    vis_buffer->levels.count = vis_buffer->faces.count = vis_buffer->materials.count = 0;
    array_push(&vis_buffer->faces, (Face){.owner = 0});
}

void visibility_buffer_clear(VisibilityBuffer *vis_buffer)
{
    const Visibility *buffer = &vis_buffer->buffer;
    size_t pixel_count = buffer->row_stride * (size_t)buffer->height;
    memset(buffer->first_row.inverse_depths, 0, pixel_count * sizeof(float));
    memset(buffer->first_row.tags, TAG_SKY, pixel_count * sizeof(Tag));
}

size_t visibility_buffer_bytes(const VisibilityBuffer *vis_buffer)
{
    return ARRAY_BYTES(&vis_buffer->inverse_depths) + ARRAY_BYTES(&vis_buffer->tags) +
           ARRAY_BYTES(&vis_buffer->ray_lengths) + ARRAY_BYTES(&vis_buffer->faces) +
           ARRAY_BYTES(&vis_buffer->levels) + ARRAY_BYTES(&vis_buffer->draw_order) +
           ARRAY_BYTES(&vis_buffer->actor_views) + ARRAY_BYTES(&vis_buffer->materials) +
           (vis_buffer->scratch ? sizeof *vis_buffer->scratch : 0) +
           poser_bytes(&vis_buffer->poser) + shadows_bytes(&vis_buffer->shadows);
}

void visibility_buffer_free(VisibilityBuffer *vis_buffer)
{
    array_free(&vis_buffer->inverse_depths);
    array_free(&vis_buffer->tags);
    array_free(&vis_buffer->ray_lengths);
    array_free(&vis_buffer->faces);
    array_free(&vis_buffer->levels);
    array_free(&vis_buffer->draw_order);
    array_free(&vis_buffer->actor_views);
    array_free(&vis_buffer->materials);
    free(vis_buffer->scratch_memory);
    poser_free(&vis_buffer->poser);
    shadows_free(&vis_buffer->shadows);
}

// It has floor levels, and draws a box as its triangles, which round differently from its sides.
static bool is_version_1(const VisibilityBuffer *vis_buffer)
{
    return !rule_shadows_are_traced(vis_buffer->render_version);
}

static Tag next_tag(const VisibilityBuffer *vis_buffer)
{
    return (Tag)vis_buffer->faces.count * 2;
}

static bool may_show(void *context, Patch patch, double nearest_cm)
{
    const VisibilityBuffer *vis_buffer = ((const ActorPass *)context)->vis_buffer;
    // A little nearer, since a flush face may win the tie.
    float inverse_depth =
        (float)greater(1 / nearest_cm, INVERSE_DEPTH_MIN) * (1 + 4 * (1 - DEPTH_TIE_FACTOR));
    return vis_buffer->kernels->has_farther(vis_buffer->buffer.first_row.inverse_depths,
                                            vis_buffer->buffer.row_stride, patch, inverse_depth);
}

static void add_actor_view(VisibilityBuffer *vis_buffer, const Sky *sky, const Actor *actor,
                           uint16_t owner)
{
    ActorView *seen = &vis_buffer->actor_views.items[owner];
    *seen = shading_at_actor(&vis_buffer->view, sky, vis_buffer->light_model, actor);
    seen->first_material = vis_buffer->materials.count;
    for (uint32_t i = 0; i < shading_material_count(actor); i++)
        array_push(&vis_buffer->materials, shading_material(seen, i));
}

// This waits for the first triangle that may be seen, since most actors have none.
static const ActorView *start_actor(ActorPass *pass)
{
    if (!pass->has_started) {
        pass->has_started = true;
        pass->may_have_holes = cutout_may_apply(pass->actor);
        add_actor_view(pass->vis_buffer, pass->sky, pass->actor, pass->owner);
    }
    return &pass->vis_buffer->actor_views.items[pass->owner];
}

static TriangleSet find_cutouts(const Mesh *mesh, const Cluster *cluster, TriangleSet set)
{
    TriangleSet cutouts = 0;
    for (Cutout cutout; set; set &= set - 1) {
        uint32_t i = (uint32_t)__builtin_ctzll(set);
        cutouts |= (TriangleSet)cutout_of(mesh, cluster->first_triangle + i, &cutout) << i;
    }
    return cutouts;
}

// A triangle with holes is left to draw_triangle, however small it is.
static TriangleSet draw_micro_triangles(void *context, const Cluster *cluster, TriangleSet set)
{
    ActorPass *pass = context;
    VisibilityBuffer *vis_buffer = pass->vis_buffer;
    start_actor(pass);
    array_reserve(&vis_buffer->faces, CLUSTER_TRIANGLES_MAX);
    FaceList list = {vis_buffer->faces.items, vis_buffer->faces.count, pass->owner,
                     pass->placement.mirrored};
    TriangleSet cutouts = pass->may_have_holes ? find_cutouts(pass->actor->mesh, cluster, set) : 0;
    set = vis_buffer->rasteriser.kernels->draw_micro_triangles(&vis_buffer->buffer, cluster,
                                                               set & ~cutouts, &list);
    vis_buffer->faces.count = list.count;
    return set | cutouts;
}

// The two halves of a box's side share a face, and are then painted in one run. Those of a rigged
// mesh do not, since they may have different flows.
static void choose_face(ActorPass *pass, uint32_t triangle)
{
    const ActorView *seen = start_actor(pass);
    const Mesh *mesh = pass->actor->mesh;
    Plane plane = plane_of(mesh, triangle);
    DepthPlane depth = depth_plane(&seen->in_mesh, &plane);
    if (!mesh->surfaces && !mesh->rig && pass->tag != TAG_SKY && depth.first == pass->depth.first &&
        depth.per_x == pass->depth.per_x && depth.per_y == pass->depth.per_y)
        return;
    pass->tag = next_tag(pass->vis_buffer);
    pass->depth = depth;
    bool is_back = pass->placement.two_sided && plane_height(&plane, seen->in_mesh.eye) < 0;
    array_push(&pass->vis_buffer->faces, (Face){triangle, pass->owner, is_back});
}

static void draw_triangle(void *context, uint32_t triangle, const Coverage *coverage)
{
    ActorPass *pass = context;
    choose_face(pass, triangle);
    const VisibilityBuffer *vis_buffer = pass->vis_buffer;
    Cutout cutout;
    if (pass->may_have_holes && cutout_of(pass->actor->mesh, triangle, &cutout)) {
        const ActorView *seen = start_actor(pass);
        Plane plane = plane_of(pass->actor->mesh, triangle);
        Barycentrics shares = barycentrics_of(&seen->terms, seen->in_mesh.eye, &plane);
        cutout_draw_face(&cutout, &shares, &vis_buffer->buffer, coverage, pass->depth, pass->tag,
                         vis_buffer->faces.items);
        return;
    }
    vis_buffer->kernels->draw_face(vis_buffer->buffer, coverage, pass->depth, pass->tag,
                                   vis_buffer->faces.items);
}

// A floor made of tiles becomes one level, so that each shadow is drawn once.
static void add_to_levels(VisibilityBuffer *vis_buffer, Bounds bounds, Tag first_tag)
{
    size_t count = vis_buffer->levels.count;
    if (count == 0 ||
        vis_buffer->levels.items[count - 1].bounds.max.z > bounds.max.z + LEVEL_TOLERANCE_CM)
        array_push(&vis_buffer->levels, (FloorLevel){bounds, first_tag});
    FloorLevel *level = &vis_buffer->levels.items[vis_buffer->levels.count - 1];
    level->bounds = bounds_include(bounds_include(level->bounds, bounds.min), bounds.max);
    level->end_tag = next_tag(vis_buffer);
}

void visibility_buffer_draw_actors(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    array_reserve(&vis_buffer->actor_views, scene->actors.count + 1);
    memset(vis_buffer->band_depths, 0,
           howmany((size_t)vis_buffer->view.height, BAND_HEIGHT) * vis_buffer->buffer.row_stride *
               sizeof(float));
    array_for_each (item, &vis_buffer->draw_order) {
        const Actor *actor = &scene->actors.items[item->slot];
        uint16_t owner = (uint16_t)(item->slot + 1);
        if (actor->mesh == &MESH_BOX && !is_version_1(vis_buffer)) {
            if (visibility_buffer_draw_box(vis_buffer, actor, owner, sqrt(item->distance_squared)))
                add_actor_view(vis_buffer, &scene->sky, actor, owner);
            continue;
        }
        Tag first_tag = next_tag(vis_buffer);
        ActorPass pass = {vis_buffer, &scene->sky, actor, owner, placement_of_actor(actor)};
        RasterVisitor visitor = {may_show, draw_micro_triangles, draw_triangle, &pass};
        if (poser_moves(&vis_buffer->poser, actor)) {
            if (!raster_box_may_matter(&vis_buffer->view, *poser_bounds(&vis_buffer->poser, actor),
                                       visitor))
                continue;
            pass.actor = actor = poser_actor(&vis_buffer->poser, actor);
        }
        raster_mesh(&vis_buffer->rasteriser, &vis_buffer->view, actor->mesh, &pass.placement,
                    visitor);
        if (vis_buffer->light_model == LIGHT_PLANAR_SHADOWS && isfinite(item->floor_cm) &&
            next_tag(vis_buffer) > first_tag)
            add_to_levels(vis_buffer, actor->bounds, first_tag);
    }
}

// The order in which actors are drawn. Near ones go first, so that those behind them can be
// skipped. In version 1 floors go last, from the highest down, so that the faces of each level have
// neighbouring tags.

#define INSERTION_SORT_MAX 128

// It has no branches, because they would be mispredicted.
static bool may_be_in_view(const Vec3 sides[VIEW_SIDE_COUNT], Vec3 centre_cm, Vec3 half_size_cm)
{
    bool is_outside = false;
#pragma GCC unroll 4
    for (int i = 0; i < VIEW_SIDE_COUNT; i++)
        is_outside |= vec3_dot(sides[i], centre_cm) < -vec3_dot(vec3_abs(sides[i]), half_size_cm);
    return !is_outside;
}

// A total order, so that the result does not depend on how qsort treats ties.
static inline int compare_draw_items(const void *left, const void *right)
{
    const DrawItem *a = left, *b = right;
    if (a->floor_cm != b->floor_cm)
        return a->floor_cm > b->floor_cm ? -1 : 1;
    if (a->distance_squared != b->distance_squared)
        return a->distance_squared < b->distance_squared ? -1 : 1;
    return a->slot - b->slot;
}

// An insertion sort is the quicker for the few dozen actors of most views.
static void sort_draw_items(DrawItem *items, size_t count)
{
    if (count > INSERTION_SORT_MAX) {
        qsort(items, count, sizeof *items, compare_draw_items);
        return;
    }
    for (size_t sorted = 1; sorted < count; sorted++) {
        DrawItem item = items[sorted];
        size_t i = sorted;
        for (; i > 0 && compare_draw_items(&item, &items[i - 1]) < 0; i--)
            items[i] = items[i - 1];
        items[i] = item;
    }
}

bool visibility_buffer_is_own_body(const VisibilityBuffer *vis_buffer, const Actor *actor)
{
    Vec3 eye_cm = vis_buffer->view.eye_cm;
    if (!(actor->flags & ACTOR_PAWN) || !bounds_overlap(&actor->bounds, &(Bounds){eye_cm, eye_cm}))
        return false;
    // The eye of a pawn that touches this one is a whole diameter from its axis.
    double from_axis_cm = vec3_length(vec3_flat(vec3_sub(eye_cm, actor->pose.location_cm)));
    return !rule_only_own_body_is_hidden(vis_buffer->render_version) ||
           from_axis_cm < actor->size_cm.x / 2;
}

bool visibility_buffer_draws(const VisibilityBuffer *vis_buffer, const Actor *actor)
{
    return (actor->flags & ACTOR_VISIBLE) && actor_has_volume(actor) &&
           !visibility_buffer_is_own_body(vis_buffer, actor);
}

void visibility_buffer_sort_actors(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    const View *view = &vis_buffer->view;
    Vec3 sides[VIEW_SIDE_COUNT];
    for (int i = 0; i < VIEW_SIDE_COUNT; i++)
        sides[i] = basis_to_world(&view->axes, view_side(view, i));

    bool has_levels = is_version_1(vis_buffer);
    vis_buffer->draw_order.count = 0;
    array_for_each (actor, &scene->actors) {
        const Bounds *bounds = poser_bounds(&vis_buffer->poser, actor);
        Vec3 centre_cm = vec3_sub(bounds_centre(*bounds), view->eye_cm);
        Vec3 half_size_cm = bounds_half_size(*bounds);
        if (!may_be_in_view(sides, centre_cm, half_size_cm) ||
            !visibility_buffer_draws(vis_buffer, actor))
            continue;
        double floor_cm =
            has_levels && shading_is_floor(view, actor) ? actor->bounds.max.z : INFINITY;
        Vec3 gap_cm = vec3_max(vec3_sub(vec3_abs(centre_cm), half_size_cm), (Vec3){0, 0, 0});
        memory_prefetch(&actor->material, offsetof(Actor, stretch) - offsetof(Actor, material));
        array_push(&vis_buffer->draw_order,
                   (DrawItem){scene_slot(scene, actor), floor_cm, vec3_dot(gap_cm, gap_cm)});
    }
    sort_draw_items(vis_buffer->draw_order.items, vis_buffer->draw_order.count);
}
