#include "common/render/poser.h"

#include "common/scene/figure.h"
#include "common/scene/skinning.h"

#define TRIANGLES_PER_JOINT 8

typedef struct PosedActor {
    const Actor *source;
    const Mesh *rest;
    bool has_bones, has_vertices;
    bool is_drawable; // once it has bones
    Bounds bounds;    // in the world
    PosedMesh mesh;
    Actor drawn;
} PosedActor;

void poser_start(Poser *poser, const Scene *scene, int32_t render_version)
{
    poser->scene = scene;
    poser->figure_stands_for = rule_pawns_are_figures(render_version) ? pawn_mesh() : NULL;
    poser->is_listed = false;
}

static void add_actor(Poser *poser, const Actor *actor, const Mesh *rest)
{
    if (poser->count == poser->actors.count)
        array_push(&poser->actors, memory_new(1, sizeof(PosedActor)));
    PosedActor *posed = poser->actors.items[poser->count++];
    if (posed->rest != rest)
        posed_mesh_free(&posed->mesh);
    posed->source = actor;
    posed->rest = rest;
    posed->has_bones = posed->has_vertices = false;
}

// Which actors are within the limit depends on the scene alone, and not on the order of the asking.
static void list_actors(Poser *poser)
{
    poser->is_listed = true;
    poser->count = 0;
    size_t triangles = 0;
    array_for_each (actor, &poser->scene->actors) {
        if (!(actor->flags & (ACTOR_VISIBLE | ACTOR_CASTS_SHADOW)) || !poser_moves(poser, actor))
            continue;
        const Mesh *rest = actor->mesh->rig ? actor->mesh : figure_mesh();
        triangles += rest->triangle_count +
                     TRIANGLES_PER_JOINT * (rest->rig->joints.count + rest->rig->bones.count);
        if (triangles > POSED_TRIANGLES_MAX)
            break;
        add_actor(poser, actor, rest);
    }
    for (size_t i = poser->count; i < poser->actors.count; i++)
        posed_mesh_free(&poser->actors.items[i]->mesh);
}

static PosedActor *find_posed(Poser *poser, const Actor *actor)
{
    if (!poser->is_listed)
        list_actors(poser);
    size_t low = 0, high = poser->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        PosedActor *posed = poser->actors.items[middle];
        if (posed->source == actor)
            return posed;
        if (posed->source < actor)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

static Bounds bounds_in_world(const Actor *actor, Bounds bounds)
{
    Affine placed = {actor->axes, actor->pose.location_cm};
    return affine_bounds(
        &placed, bounds_around(vec3_mul(bounds_centre(bounds), actor->stretch),
                               vec3_abs(vec3_mul(bounds_half_size(bounds), actor->stretch))));
}

static bool is_figure(const PosedActor *posed)
{
    return posed->rest != posed->source->mesh;
}

// Returns whether the pose can be drawn.
static bool place_bones(Poser *poser, PosedActor *posed)
{
    if (posed->has_bones)
        return posed->is_drawable;
    const Actor *actor = posed->source;
    const Rig *rig = posed->rest->rig;
    array_reserve(&poser->poses, 2 * rig->joints.count);
    Pose *poses = poser->poses.items;
    if (is_figure(posed))
        figure_pose(actor->posture, poser->scene->clock_frames, actor->id, poses);
    else
        animation_sample(&actor->animation, rig, poser->scene->clock_frames, poses,
                         poses + rig->joints.count);
    Bounds bounds;
    posed->has_bones = true;
    posed->is_drawable = posed_mesh_place_bones(&posed->mesh, posed->rest, poses, &bounds);
    if (!is_figure(posed))
        posed->bounds = posed->is_drawable ? bounds_in_world(actor, bounds) : actor->bounds;
    return posed->is_drawable;
}

const Bounds *poser_find_bounds(Poser *poser, const Actor *actor)
{
    PosedActor *posed = find_posed(poser, actor);
    if (!posed)
        return &actor->bounds;
    if (is_figure(posed))
        posed->bounds = bounds_in_world(actor, FIGURE_BOUNDS);
    else
        place_bones(poser, posed);
    return &posed->bounds;
}

const Actor *poser_skin(Poser *poser, const Actor *actor)
{
    PosedActor *posed = find_posed(poser, actor);
    if (!posed || !place_bones(poser, posed))
        return actor;
    if (!posed->has_vertices) {
        posed->has_vertices = true;
        posed_mesh_skin(&posed->mesh, posed->rest);
        posed->drawn = *actor;
        posed->drawn.mesh = &posed->mesh.mesh;
        posed->drawn.bounds = bounds_in_world(actor, posed->mesh.mesh.nodes[0].bounds);
    }
    return &posed->drawn;
}

size_t poser_bytes(const Poser *poser)
{
    size_t bytes = ARRAY_BYTES(&poser->actors) + ARRAY_BYTES(&poser->poses);
    array_for_each (posed, &poser->actors)
        bytes += sizeof **posed + posed_mesh_bytes(&(*posed)->mesh);
    return bytes;
}

void poser_free(Poser *poser)
{
    array_for_each (posed, &poser->actors) {
        posed_mesh_free(&(*posed)->mesh);
        free(*posed);
    }
    array_free(&poser->actors);
    array_free(&poser->poses);
}
