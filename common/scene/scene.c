#include "common/scene/scene.h"

#include <assert.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/model/pawn.h"

#define PREFETCH_REACH_CM 60
#define PREFETCH_ACTORS_MAX 4

void scene_init(Scene *scene)
{
    *scene = (Scene){.time_limit_frames = 60 * FRAMES_PER_SECOND};
    scene->sky = (Sky){
        .zenith = {66, 122, 196},
        .horizon = {204, 222, 236},
        .ground = {150, 164, 172},
        .sun_direction = vec3_unit((Vec3){-0.54, 0.32, 0.78}),
        .ambient = 0.66,
    };
}

void scene_free(Scene *scene)
{
    array_free(&scene->actors);
    array_free(&scene->starts);
    scene->broad_phase = (BroadPhase){0};
    scene_seal(scene);
}

Actor *scene_add(Scene *scene, const char *name, const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm,
                 Material material, uint32_t flags)
{
    assert(scene->actors.count < SCENE_ACTORS_MAX && strlen(name) < ACTOR_NAME_MAX);
    Actor actor = {.mesh = mesh, .size_cm = size_cm, .material = material, .flags = flags};
    actor.id = (ActorId)scene->actors.count;
    TEXT_COPY(actor.name, name);
    actor_set_pose(&actor, pose_at(centre_cm));
    array_push(&scene->actors, actor);
    scene_seal(scene);
    return &scene->actors.items[scene->actors.count - 1];
}

void scene_seal(Scene *scene)
{
    scene->built_count = scene->next_id = (int32_t)scene->actors.count;
    scene->destroyed_count = 0;
}

void scene_index(Scene *scene)
{
    Bounds centres = BOUNDS_EMPTY;
    array_for_each (actor, &scene->actors)
        centres = bounds_include(centres, bounds_centre(actor->bounds));
    scene->broad_phase = broad_phase_create(centres, (int32_t)scene->actors.count);
    array_for_each (actor, &scene->actors)
        broad_phase_mark(&scene->broad_phase, scene_slot(scene, actor), &actor->bounds);
}

void scene_spawn(Scene *scene, const Actor *actor)
{
    assert(actor->id >= scene->next_id && scene->actors.count < SCENE_SLOTS_MAX);
    array_push(&scene->actors, *actor);
    scene->next_id = actor->id + 1;
    scene->destroyed_count += (actor->flags & ACTOR_DESTROYED) != 0;
}

void scene_set_flags(Scene *scene, ActorId id, uint32_t flags)
{
    Actor *actor = scene_actor(scene, id);
    scene->destroyed_count += id >= scene->built_count && (flags & ~actor->flags & ACTOR_DESTROYED);
    actor->flags = flags;
    if (flags & ACTOR_DESTROYED)
        actor->light.intensity = 0;
}

void scene_remove_destroyed(Scene *scene, ActorFilter *accepts, void *object)
{
    Actor *actors = scene->actors.items;
    size_t count = scene->actors.count, first = (size_t)scene->built_count, kept = first;
    bool *is_removed = memory_new(count + 1, sizeof *is_removed);
    for (size_t slot = first; slot < count; slot++)
        is_removed[slot] = (actors[slot].flags & ACTOR_DESTROYED) &&
                           (!accepts || accepts(object, actors[slot].id));
    for (size_t slot = first; slot < count; slot++)
        if (!is_removed[slot])
            actors[kept++] = actors[slot];
    free(is_removed);
    scene->actors.count = kept;
    scene->destroyed_count -= (int32_t)(count - kept);
    if (scene->broad_phase.covered > scene->built_count)
        scene_index(scene);
}

bool scene_compact(Scene *scene)
{
    int32_t spawned = (int32_t)scene->actors.count - scene->built_count;
    bool is_due = scene->destroyed_count >= MAX(SCENE_REMOVAL_BATCH, spawned / 4);
    if (is_due)
        scene_remove_destroyed(scene, NULL, NULL);
    return is_due;
}

void scene_move(Scene *scene, ActorId id, Pose pose)
{
    Actor *actor = scene_actor(scene, id);
    actor_set_pose(actor, pose);
    broad_phase_mark(&scene->broad_phase, scene_slot(scene, actor), &actor->bounds);
}

void scene_prefetch_near(const Scene *scene, Vec3 centre_cm)
{
    Bounds reach = bounds_around(centre_cm, (Vec3){PREFETCH_REACH_CM, PREFETCH_REACH_CM, 0});
    BroadPhaseWalk walk = scene_walk(scene, &reach);
    for (int i = 0; i < PREFETCH_ACTORS_MAX && broad_phase_walk_next(&walk); i++)
        memory_prefetch(&scene->actors.items[walk.slot].mesh,
                        sizeof(Actor) - offsetof(Actor, mesh));
}

void scene_rewind(Scene *scene, const Scene *built)
{
    scene->broad_phase = (BroadPhase){0};
    scene->actors.count = 0;
    array_for_each (actor, &built->actors)
        array_push(&scene->actors, *actor);
    scene->built_count = built->built_count;
    scene->destroyed_count = built->destroyed_count;
    scene->next_id = built->next_id;
    scene->clock_frames = built->clock_frames;
}

size_t scene_lower_bound(const Scene *scene, ActorId id)
{
    return array_lower_bound(&scene->actors, id, id);
}

ActorId scene_find(const Scene *scene, const char *name)
{
    array_for_each (actor, &scene->actors)
        if (text_equal(actor->name, name) && !(actor->flags & ACTOR_DESTROYED))
            return actor->id;
    return ACTOR_NONE;
}

Pose pose_at(Vec3 location_cm)
{
    return (Pose){location_cm, QUAT_IDENTITY, {1, 1, 1}};
}

Pose pose_facing(Vec3 location_cm, Vec3 direction)
{
    // The shortest turn from +X, which is not defined for -X.
    Vec3 to = vec3_unit(direction);
    Pose pose = pose_at(location_cm);
    pose.rotation =
        to.x < -1 + 1e-12 ? (Quat){0, 0, 1, 0} : quat_unit((Quat){0, -to.z, to.y, 1 + to.x});
    return pose;
}

void actor_set_pose(Actor *actor, Pose pose)
{
    actor->pose = pose;
    actor->axes = basis_from_quat(pose.rotation);
    actor->stretch = vec3_mul(actor->size_cm, pose.scale);

    Bounds local = actor->mesh->nodes[0].bounds;
    Basis reach = {vec3_abs(actor->axes.forward), vec3_abs(actor->axes.right),
                   vec3_abs(actor->axes.up)};
    Vec3 half_size = vec3_abs(vec3_mul(bounds_half_size(local), actor->stretch));
    actor->bounds = bounds_around(actor_point_to_world(actor, bounds_centre(local)),
                                  basis_to_world(&reach, half_size));
}

bool lengths_are_valid(Vec3 lengths)
{
    Vec3 size = vec3_abs(lengths);
    return size.x <= SCENE_LENGTH_MAX_CM && size.y <= SCENE_LENGTH_MAX_CM &&
           size.z <= SCENE_LENGTH_MAX_CM;
}

bool pose_is_valid(const Pose *pose)
{
    Quat turn = pose->rotation;
    double length = turn.x * turn.x + turn.y * turn.y + turn.z * turn.z + turn.w * turn.w;
    return lengths_are_valid(pose->location_cm) && lengths_are_valid(pose->scale) &&
           fabs(length - 1) < 1e-6;
}

ActorBody actor_body(const Actor *actor)
{
    const Material *material = &actor->material;
    ActorBody body = {.size_cm = actor->size_cm,
                      .flags = (int32_t)actor->flags,
                      .rgb = color_to_rgb(material->color),
                      .checker_cm = material->checker_cm,
                      .texture_cm = material->texture_cm,
                      .emissive_rgb = color_to_rgb(material->emissive),
                      .light = actor->light,
                      .animation = actor->animation};
    TEXT_COPY(body.name, actor->name);
    TEXT_COPY(body.class_name, actor->class_name);
    TEXT_COPY(body.mesh, actor->mesh->name);
    TEXT_COPY(body.texture, material->texture ? material->texture->name : "");
    return body;
}

static bool light_is_valid(const Light *light)
{
    if (light->radius_cm == 0)
        return light->intensity == 0 && light->angle_deg == 0;
    return light->radius_cm >= LIGHT_RADIUS_MIN_CM && light->radius_cm <= LIGHT_RADIUS_MAX_CM &&
           light->intensity >= 0 && light->intensity <= LIGHT_INTENSITY_MAX &&
           light->angle_deg >= 0 && light->angle_deg <= LIGHT_ANGLE_MAX_DEG;
}

// A clip that the mesh lacks is drawn as the rest pose.
static bool playback_is_valid(const ClipPlayback *playback)
{
    return playback->clip >= 0 && playback->clip <= ANIMATION_CLIP_MAX &&
           fabs(playback->speed) <= ANIMATION_SPEED_MAX &&
           fabs(playback->offset_s) <= ANIMATION_OFFSET_MAX_S;
}

static bool animation_is_valid(const Animation *animation)
{
    return playback_is_valid(&animation->current) && playback_is_valid(&animation->previous) &&
           animation->fade_frames >= 0;
}

bool actor_from_body(const ActorBody *body, Pose pose, const AssetSet *assets, Actor *actor)
{
    const Mesh *mesh = asset_set_find_mesh(assets, body->mesh);
    const Texture *texture =
        body->texture[0] ? asset_set_find_texture(assets, body->texture) : NULL;
    if (!mesh || (body->texture[0] && !texture) || !lengths_are_valid(body->size_cm) ||
        !lengths_are_valid((Vec3){body->checker_cm, body->texture_cm}) || body->checker_cm < 0 ||
        body->texture_cm < 0 || !pose_is_valid(&pose) || !light_is_valid(&body->light) ||
        !animation_is_valid(&body->animation))
        return false;
    Material material = {color_from_rgb(body->rgb), body->checker_cm, texture, body->texture_cm,
                         color_from_rgb(body->emissive_rgb)};
    *actor = (Actor){.mesh = mesh,
                     body->size_cm,
                     material,
                     (uint32_t)body->flags,
                     .light = body->light,
                     .animation = body->animation};
    TEXT_COPY(actor->class_name, body->class_name);
    TEXT_COPY(actor->name, body->name);
    actor_set_pose(actor, pose);
    return true;
}

bool pose_is_same(const Pose *a, const Pose *b)
{
    Quat p = a->rotation, q = b->rotation;
    return vec3_distance(a->location_cm, b->location_cm) == 0 &&
           vec3_distance(a->scale, b->scale) == 0 && p.x == q.x && p.y == q.y && p.z == q.z &&
           p.w == q.w;
}

void pose_hash(const Pose *pose, Hasher *hasher)
{
    hasher_add_vec3(hasher, pose->location_cm);
    hasher_add_vec3(hasher, (Vec3){pose->rotation.x, pose->rotation.y, pose->rotation.z});
    hasher_add_double(hasher, pose->rotation.w);
    hasher_add_vec3(hasher, pose->scale);
}

static void hash_color(Color color, Hasher *hasher)
{
    hasher_add(hasher, (uint64_t)color_to_rgb(color));
}

static void hash_playback(const ClipPlayback *playback, Hasher *hasher)
{
    hasher_add_vec3(hasher, (Vec3){playback->clip, playback->start_frame, playback->speed});
    hasher_add(hasher, playback->loops);
    hasher_add_double(hasher, playback->offset_s);
}

// Each counts only where it is set, after a tag of its own, so version 1 keeps its hashes.
static void hash_optional_fields(const Actor *actor, Hasher *hasher)
{
    const Light *light = &actor->light;
    if (color_to_rgb(actor->material.emissive)) {
        hasher_add_text(hasher, "emissive");
        hash_color(actor->material.emissive, hasher);
    }
    if (actor_is_light(actor)) {
        hasher_add_text(hasher, "light");
        hasher_add_vec3(hasher, (Vec3){light->intensity, light->radius_cm, light->angle_deg});
    }
    if (animation_is_set(&actor->animation)) {
        hasher_add_text(hasher, "animation");
        hash_playback(&actor->animation.current, hasher);
        hash_playback(&actor->animation.previous, hasher);
        hasher_add(hasher, (uint64_t)actor->animation.fade_frames);
    }
    if (actor->class_name[0]) {
        hasher_add_text(hasher, "class");
        hasher_add_text(hasher, actor->class_name);
    }
    if (actor->posture)
        hasher_add(hasher, (uint32_t)actor->posture);
}

void actor_hash(const Actor *actor, Hasher *hasher)
{
    hasher_add_text(hasher, actor->name);
    hasher_add_text(hasher, actor->mesh->name);
    if (actor->mesh->shape_hash)
        hasher_add(hasher, actor->mesh->shape_hash);
    hasher_add_vec3(hasher, actor->size_cm);
    hash_color(actor->material.color, hasher);
    hasher_add_double(hasher, actor->material.checker_cm);
    if (actor->material.texture) {
        hasher_add_text(hasher, actor->material.texture->name);
        hasher_add_double(hasher, actor->material.texture_cm);
    }
    hasher_add(hasher, actor->flags);
    pose_hash(&actor->pose, hasher);
    hash_optional_fields(actor, hasher);
}

uint64_t scene_course_hash(const Scene *scene)
{
    Hasher hasher = {0};
    hasher_add(&hasher, scene->actors.count);
    array_for_each (actor, &scene->actors) {
        // A class only labels its actor, so a world that gains classes keeps its courses.
        Actor unlabelled = *actor;
        unlabelled.class_name[0] = '\0';
        actor_hash(&unlabelled, &hasher);
    }
    array_for_each (start, &scene->starts) {
        hasher_add_vec3(&hasher, start->position_cm);
        hasher_add_double(&hasher, start->yaw_deg);
    }
    hash_color(scene->sky.zenith, &hasher);
    hash_color(scene->sky.horizon, &hasher);
    hash_color(scene->sky.ground, &hasher);
    hasher_add_vec3(&hasher, scene->sky.sun_direction);
    hasher_add_double(&hasher, scene->sky.ambient);
    if (scene->sky.fog.end_cm > 0) {
        hash_color(scene->sky.fog.color, &hasher);
        hasher_add_double(&hasher, scene->sky.fog.start_cm);
        hasher_add_double(&hasher, scene->sky.fog.end_cm);
    }
    hasher_add_vec3(&hasher, scene->goal_cm);
    hasher_add_vec3(&hasher, scene->goal_size_cm);
    hasher_add(&hasher, (uint64_t)scene->time_limit_frames);
    return hasher_finish(&hasher);
}
