#include "common/scene/scene.h"

#include <assert.h>

#include "common/base/hash.h"
#include "common/base/text.h"
#include "common/scene/snapshot.h"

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
}

Actor *scene_add(Scene *scene, const char *name, const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm,
                 Material material, uint32_t flags)
{
    assert(scene->actors.count < SCENE_ACTORS_MAX && strlen(name) < ACTOR_NAME_MAX);
    Actor actor = {.mesh = mesh, .size_cm = size_cm, .material = material, .flags = flags};
    TEXT_COPY(actor.name, name);
    actor_set_pose(&actor, pose_at(centre_cm));
    array_push(&scene->actors, actor);
    return &scene->actors.items[scene->actors.count - 1];
}

ActorId scene_find(const Scene *scene, const char *name)
{
    for (size_t i = 0; i < scene->actors.count; i++)
        if (text_equal(scene->actors.items[i].name, name))
            return (ActorId)i;
    return ACTOR_NONE;
}

Pose pose_at(Vec3 location_cm)
{
    return (Pose){location_cm, QUAT_IDENTITY, {1, 1, 1}};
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

void pose_hash(const Pose *pose, Hasher *hasher)
{
    hasher_add_vec3(hasher, pose->location_cm);
    hasher_add_vec3(hasher, (Vec3){pose->rotation.x, pose->rotation.y, pose->rotation.z});
    hasher_add_double(hasher, pose->rotation.w);
    hasher_add_vec3(hasher, pose->scale);
}

static void hash_color(Color color, Hasher *hasher)
{
    hasher_add(hasher, (uint64_t)color.r << 16 | (uint64_t)color.g << 8 | color.b);
}

static void hash_actor(const Actor *actor, Hasher *hasher)
{
    hasher_add_text(hasher, actor->name);
    hasher_add_text(hasher, actor->mesh->name);
    if (actor->mesh->shape_hash)
        hasher_add(hasher, actor->mesh->shape_hash);
    hasher_add_vec3(hasher, actor->size_cm);
    hash_color(actor->material.color, hasher);
    hasher_add_double(hasher, actor->material.checker_cm);
    hasher_add(hasher, actor->flags);
    pose_hash(&actor->pose, hasher);
}

uint64_t scene_course_hash(const Scene *scene)
{
    Hasher hasher = {0};
    hasher_add(&hasher, scene->actors.count);
    array_for_each (actor, &scene->actors)
        hash_actor(actor, &hasher);
    array_for_each (start, &scene->starts) {
        hasher_add_vec3(&hasher, start->position_cm);
        hasher_add_double(&hasher, start->yaw_deg);
    }
    hash_color(scene->sky.zenith, &hasher);
    hash_color(scene->sky.horizon, &hasher);
    hash_color(scene->sky.ground, &hasher);
    hasher_add_vec3(&hasher, scene->sky.sun_direction);
    hasher_add_double(&hasher, scene->sky.ambient);
    hasher_add_vec3(&hasher, scene->goal_cm);
    hasher_add_vec3(&hasher, scene->goal_size_cm);
    hasher_add(&hasher, (uint64_t)scene->time_limit_frames);
    return hasher_finish(&hasher);
}
