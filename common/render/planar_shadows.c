// The shadows of render version 1, which fall only on level floors. A shadow is its caster,
// projected along the sunlight, and is drawn like any other mesh.
#include "common/render/visibility_buffer.h"

// A lower sun would stretch shadows without bound, and hardly lights a floor.
#define SUN_SINE_MIN 1e-3

typedef struct ShadowPass {
    VisibilityBuffer *vis_buffer;
    const FloorLevel *level;
    Vec3 slant; // the way to the sun, for each centimetre of height
} ShadowPass;

static bool is_sunlit_floor(const ShadowPass *pass, Tag tag)
{
    return tag >= pass->level->first_tag && tag < pass->level->end_tag && !(tag & TAG_SHADOWED);
}

// From the bottom up, where a floor is found sooner.
static bool may_darken(void *context, Patch patch, double nearest_cm)
{
    (void)nearest_cm;
    const ShadowPass *pass = context;
    for (int y = patch.bottom - 1; y >= patch.top; y--) {
        const Tag *tags = visibility_row(&pass->vis_buffer->buffer, y).tags;
        for (int x = patch.columns.left; x < patch.columns.right; x++)
            if (is_sunlit_floor(pass, tags[x]))
                return true;
    }
    return false;
}

static TriangleSet draw_micro_triangle_shadows(void *context, const Cluster *cluster,
                                               TriangleSet set)
{
    const ShadowPass *pass = context;
    const Visibility *buffer = &pass->vis_buffer->buffer;
    TriangleFilter filter = {set};
    for (MicroTriangle micro; triangle_filter_next(&filter, buffer, cluster, &micro);) {
        for (int y = micro.patch.top; y < micro.patch.bottom; y++) {
            Tag *tags = visibility_row(buffer, y).tags;
            for (int x = micro.patch.columns.left; x < micro.patch.columns.right; x++)
                if (is_sunlit_floor(pass, tags[x]) && micro_triangle_covers(&micro, x, y))
                    tags[x] |= TAG_SHADOWED;
        }
    }
    return filter.rest;
}

static void draw_shadow(void *context, uint32_t triangle, const Coverage *coverage)
{
    (void)triangle;
    const ShadowPass *pass = context;
    for (int y = coverage->top; y < coverage->bottom; y++) {
        Tag *tags = visibility_row(&pass->vis_buffer->buffer, y).tags;
        for (int x = coverage->left[y], right = coverage->right[y]; x < right; x++)
            if (is_sunlit_floor(pass, tags[x]))
                tags[x] |= TAG_SHADOWED;
    }
}

static bool may_shade_level(const ShadowPass *pass, const Bounds *caster)
{
    const Bounds *floor = &pass->level->bounds;
    double height_cm = caster->max.z - floor->max.z;
    Bounds toward_sun = bounds_include(*floor, vec3_along(floor->min, pass->slant, height_cm));
    toward_sun = bounds_include(toward_sun, vec3_along(floor->max, pass->slant, height_cm));
    return height_cm > LEVEL_TOLERANCE_CM && bounds_overlap(&toward_sun, caster);
}

static Vec3 project_on_floor(const ShadowPass *pass, Vec3 vector)
{
    return vec3_along(vector, pass->slant, -vector.z);
}

// Seen from above, the triangles that face the sun then face the eye.
static Placement place_shadow(const ShadowPass *pass, const Actor *caster)
{
    Placement solid = placement_of_actor(caster);
    Basis axes = solid.axes;
    double height_cm = solid.origin_cm.z - pass->level->bounds.max.z;
    return (Placement){
        .axes = {project_on_floor(pass, axes.forward), project_on_floor(pass, axes.right),
                 project_on_floor(pass, axes.up)},
        .origin_cm = vec3_along(solid.origin_cm, pass->slant, -height_cm),
        .mirrored = solid.mirrored,
        .two_sided = solid.two_sided,
        .kept = {{axes.forward.z, axes.right.z, axes.up.z}, height_cm}, // what is above the floor
    };
}

void visibility_buffer_draw_planar_shadows(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    Vec3 sun = scene->sky.sun_direction;
    if (sun.z < SUN_SINE_MIN)
        return;
    array_for_each (level, &vis_buffer->levels) {
        ShadowPass pass = {vis_buffer, level, {sun.x / sun.z, sun.y / sun.z, 1}};
        array_for_each (actor, &scene->actors) {
            if (!(actor->flags & ACTOR_CASTS_SHADOW) || !actor_has_volume(actor) ||
                visibility_buffer_is_own_body(vis_buffer, actor) ||
                !may_shade_level(&pass, &actor->bounds))
                continue;
            Placement shadow = place_shadow(&pass, actor);
            raster_mesh(
                &vis_buffer->rasteriser, &vis_buffer->view, actor->mesh, &shadow,
                (RasterVisitor){may_darken, draw_micro_triangle_shadows, draw_shadow, &pass});
        }
    }
}
