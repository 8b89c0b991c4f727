// Adds rigid bodies to a world without a script. The benchmarks use it too.
#pragma once

#include <assert.h>

#include "common/sim/world_physics.h"

// The body must be within the limits of physics.h.
static inline ActorId spawn_body(World *world, const Mesh *mesh, Pose pose, Vec3 size_cm,
                                 Matter matter)
{
    uint8_t shade = (uint8_t)(world->scene.actors.count * 37);
    Actor actor = {.name = "body",
                   .mesh = mesh,
                   .size_cm = size_cm,
                   .material = {{240, shade, (uint8_t)(255 - shade)}, 10},
                   .flags = ACTOR_SOLID};
    actor_set_pose(&actor, pose);
    bool ok = world_prepare_matter(world, &actor, &matter, &(Error){0});
    assert(ok);
    return ok ? world_spawn_actor(world, &actor) : ACTOR_NONE;
}
