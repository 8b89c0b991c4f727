#include "common/render/lights.h"

#include "common/render/visibility_buffer.h"

// A ray stops just short of its lamp, so a lamp may lie on a surface.
#define LAMP_RAY_END (1 - 0x1p-12f)
// A spot light fades out over the outer part of its cone.
#define SPOT_INNER_SHARE 0.7
// Casters with a side of this area are tried first, since they most often settle a whole tile.
#define LARGE_CASTER_CM2 10000
// A mesh may be flat, and no ray passes through bounds with no thickness.
#define MESH_MARGIN_CM 0.1

static CasterKind caster_kind(const Actor *actor)
{
    if (actor->mesh == &MESH_RAMP)
        return CASTER_POLYHEDRON;
    if (actor->mesh != &MESH_BOX)
        return actor->mesh->shape == SHAPE_TRIANGLES ? CASTER_MESH : CASTER_ROUND;
    Vec3 size = vec3_sub(actor->bounds.max, actor->bounds.min), stretch = actor->stretch;
    return size.x * size.y * size.z < fabs(stretch.x * stretch.y * stretch.z) * (1 + 1e-7)
               ? CASTER_ALIGNED_BOX
               : CASTER_POLYHEDRON;
}

static void add_caster(Lights *lights, const Actor *actor, Poser *poser, Vec3 eye_cm)
{
    const Bounds *bounds = poser_bounds(poser, actor);
    Caster *caster = &lights->casters.items[lights->casters.count++];
    caster->kind = caster_kind(actor);
    double margin_cm = caster->kind == CASTER_MESH ? MESH_MARGIN_CM : 0;
    Vec3 margin = {margin_cm, margin_cm, margin_cm};
    floats_from_vec3(vec3_sub(vec3_sub(bounds->min, eye_cm), margin), caster->bounds.min);
    floats_from_vec3(vec3_add(vec3_sub(bounds->max, eye_cm), margin), caster->bounds.max);
    caster->is_posed = poser_moves(poser, actor);
    lights->has_meshes |= caster->kind == CASTER_MESH;
    caster->shape = -1;
    caster->actor = actor;
}

// A posed actor goes last, since its maps need not be drawn if the light is blocked already.
static bool is_tried_first(const Caster *caster)
{
    const FloatBounds *bounds = &caster->bounds;
    float x = bounds->max[0] - bounds->min[0], y = bounds->max[1] - bounds->min[1];
    return !caster->is_posed &&
           MAX(x * y, MAX(x, y) * (bounds->max[2] - bounds->min[2])) >= LARGE_CASTER_CM2;
}

static void list_sun_casters(Lights *lights)
{
    size_t count = lights->casters.count, large = 0, small = count;
    array_reserve(&lights->reached, count);
    for (uint32_t i = 0; i < count; i++)
        lights->reached.items[is_tried_first(&lights->casters.items[i]) ? large++ : --small] = i;
    lights->reached.count = lights->sun.caster_count = count;
}

static bool sphere_may_be_in_view(const View *view, Vec3 centre_cm, double radius_cm)
{
    Vec3 centre = basis_to_local(&view->axes, vec3_sub(centre_cm, view->eye_cm));
    for (int i = 0; i < VIEW_SIDE_COUNT; i++) {
        Vec3 side = view_side(view, i);
        if (vec3_dot(side, centre) < -radius_cm * vec3_length(side))
            return false;
    }
    return true;
}

static void add_lamp(Lights *lights, const View *view, const Actor *actor)
{
    lights->has_lamps = true;
    Vec3 from_eye = vec3_sub(actor->pose.location_cm, view->eye_cm);
    if (sphere_may_be_in_view(view, actor->pose.location_cm, actor->light.radius_cm))
        array_push(&lights->lamps,
                   (ShadowLight){actor, .distance_squared = vec3_dot(from_eye, from_eye)});
}

void lights_gather(Lights *lights, VisibilityBuffer *vis_buffer, const Scene *scene)
{
    lights->has_lamps = lights->has_meshes = false;
    lights->casters.count = lights->lamps.count = lights->reached.count = 0;
    lights->sun = (ShadowLight){.sun_direction = scene->sky.sun_direction};
    array_reserve(&lights->casters, scene->actors.count);
    array_for_each (actor, &scene->actors) {
        if (actor->light.intensity > 0 && actor_is_light(actor) &&
            !(actor->flags & ACTOR_DESTROYED))
            add_lamp(lights, &vis_buffer->view, actor);
        if ((actor->flags & ACTOR_CASTS_SHADOW) && actor_has_volume(actor) &&
            !visibility_buffer_is_own_body(vis_buffer, actor))
            add_caster(lights, actor, &vis_buffer->poser, vis_buffer->view.eye_cm);
    }
    list_sun_casters(lights);
}

static inline float gap_squared(const FloatBounds *bounds, const float point[3])
{
    float sum = 0;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        float nearest = MAX(point[axis], bounds->min[axis]);
        float gap = MIN(nearest, bounds->max[axis]) - point[axis];
        sum += gap * gap;
    }
    return sum;
}

// Whether the point is inside the actor's own box, which turns with it.
static bool holds(const Actor *actor, Vec3 point_cm)
{
    Vec3 point = vec3_div(basis_to_local(&actor->axes, vec3_sub(point_cm, actor->pose.location_cm)),
                          actor->stretch);
    return bounds_overlap(&actor->mesh->nodes[0].bounds, &(Bounds){point, point});
}

static bool is_shade(const Caster *caster)
{
    const Actor *actor = caster->actor;
    Vec3 half_cm =
        vec3_abs(vec3_mul(bounds_half_size(actor->mesh->nodes[0].bounds), actor->stretch));
    return 2 * greater(greater(half_cm.x, half_cm.y), half_cm.z) <= LAMP_SHADE_CM ||
           (caster->kind != CASTER_MESH && color_pack(actor->material.emissive) != 0);
}

// Returns how many triangles its shadow maps may take.
static size_t list_lamp_casters(Lights *lights, ShadowLight *light, const LightSource *source)
{
    array_reserve(&lights->reached, lights->sun.caster_count);
    uint32_t *reached = lights->reached.items + lights->reached.count;
    size_t count = 0, triangles = 0;
    for (size_t i = 0; i < lights->sun.caster_count; i++) {
        uint32_t index = lights->reached.items[i];
        const Caster *caster = &lights->casters.items[index];
        float gap = gap_squared(&caster->bounds, source->position);
        if (gap == 0 && is_shade(caster) && holds(caster->actor, light->lamp->pose.location_cm))
            continue;
        if (caster->kind == CASTER_MESH && gap < source->radius_squared)
            triangles += caster->actor->mesh->triangle_count;
        reached[count] = index;
        count += gap < source->radius_squared;
    }
    light->first_caster = lights->reached.count;
    light->caster_count = count;
    lights->reached.count += count;
    return triangles;
}

// A total order, so that the result does not depend on how qsort treats ties.
static int compare_lamps(const void *left, const void *right)
{
    const ShadowLight *a = left, *b = right;
    if (a->distance_squared != b->distance_squared)
        return a->distance_squared < b->distance_squared ? -1 : 1;
    return a->lamp->id - b->lamp->id;
}

void lights_choose_lamps(Lights *lights, Vec3 eye_cm, const FloatBounds *seen)
{
    if (lights->lamps.count > 1)
        qsort(lights->lamps.items, lights->lamps.count, sizeof(ShadowLight), compare_lamps);
    size_t kept = 0, casters = 0, triangles = 0;
    for (size_t i = 0; i < lights->lamps.count && kept < LAMPS_MAX; i++) {
        ShadowLight light = lights->lamps.items[i];
        LightSource source = light_source_of(&light, eye_cm);
        if (!(gap_squared(seen, source.position) < source.radius_squared))
            continue;
        triangles += list_lamp_casters(lights, &light, &source);
        casters += light.caster_count;
        if (kept > 0 && (casters > LAMP_CASTERS_MAX || triangles > LAMP_MESH_TRIANGLES_MAX))
            break;
        lights->lamps.items[kept++] = light;
    }
    lights->lamps.count = kept;
}

LightSource light_source_of(const ShadowLight *light, Vec3 eye_cm)
{
    LightSource source = {.ray_end = INFINITY, .radius_squared = INFINITY};
    if (!light->lamp) {
        floats_from_vec3(light->sun_direction, source.position);
        return source;
    }
    double radius_cm = light->lamp->light.radius_cm;
    source = (LightSource){{0}, 1, LAMP_RAY_END, (float)(radius_cm * radius_cm)};
    floats_from_vec3(vec3_sub(light->lamp->pose.location_cm, eye_cm), source.position);
    return source;
}

Lamp lamp_of(const Actor *actor, Vec3 eye_cm, Vec3 ambient)
{
    const Light *light = &actor->light;
    Color color = actor->material.color;
    Lamp lamp = {.inverse_radius_squared = (float)(1 / (light->radius_cm * light->radius_cm)),
                 .is_spot = light->angle_deg > 0};
    floats_from_vec3(vec3_sub(actor->pose.location_cm, eye_cm), lamp.position);
    Vec3 lack = vec3_max(vec3_sub((Vec3){1, 1, 1}, ambient), (Vec3){0, 0, 0});
    floats_from_vec3(vec3_scale(vec3_mul((Vec3){color.r, color.g, color.b}, lack),
                                light->intensity * LIGHT_ONE / 255),
                     lamp.color);
    if (lamp.is_spot) {
        double outer = sin_cos_deg(light->angle_deg / 2).cos;
        double inner = sin_cos_deg(light->angle_deg / 2 * SPOT_INNER_SHARE).cos;
        double gain = 1 / greater(inner - outer, 1e-6);
        lamp.cone = affine_row(vec3_scale(actor->axes.forward, -gain), -outer * gain);
    }
    return lamp;
}

size_t lights_bytes(const Lights *lights)
{
    return ARRAY_BYTES(&lights->casters) + ARRAY_BYTES(&lights->lamps) +
           ARRAY_BYTES(&lights->reached);
}

void lights_free(Lights *lights)
{
    array_free(&lights->casters);
    array_free(&lights->lamps);
    array_free(&lights->reached);
}
