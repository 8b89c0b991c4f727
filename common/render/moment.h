// A world at one frame, and the camera that sees it.
#pragma once

#include "common/scene/snapshot.h"
#include "common/scene/teleport.h"

// Of the actor's location, in centimetres a second.
typedef Vec3 ActorVelocityFn(const void *context, const Actor *actor);

typedef struct WorldMoment {
    const Scene *scene;
    Camera camera;
    // A scene holds no velocities, so `objects` asks this. If it is NULL, they are all zero.
    ActorVelocityFn *velocity_of;
    const void *velocity_context;
} WorldMoment;

// An ActorVelocityFn whose context is the Scene of one frame before. An actor that is new or has
// been teleported is at rest, and so is the effect of a shot.
static inline Vec3 velocity_since_previous_frame(const void *previous_scene, const Actor *actor)
{
    const Actor *before = scene_actor(previous_scene, actor->id);
    if (!before || (actor->flags & ACTOR_EFFECT) ||
        vec3_distance(actor->pose.location_cm, before->pose.location_cm) > PLATFORM_STEP_MAX_CM)
        return (Vec3){0, 0, 0};
    return vec3_scale(vec3_sub(actor->pose.location_cm, before->pose.location_cm),
                      FRAMES_PER_SECOND);
}
