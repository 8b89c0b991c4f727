#include "common/scene/layout_hash.h"

#define LAYOUT_FLAGS (ACTOR_BLOCKS_PAWNS | ACTOR_BLOCKS_SHOTS | ACTOR_TARGET | ACTOR_DYNAMIC)

static uint64_t actor_layout_hash(const Actor *actor)
{
    Hasher hasher = {0};
    // An imported mesh is named after its whole file, materials included.
    if (actor->mesh->shape_hash)
        hasher_add(&hasher, actor->mesh->shape_hash);
    else
        hasher_add_text(&hasher, actor->mesh->name);
    hasher_add_vec3(&hasher, actor->size_cm);
    hasher_add(&hasher, actor->flags & LAYOUT_FLAGS);
    pose_hash(&actor->pose, &hasher);
    return hasher_finish(&hasher);
}

uint64_t scene_layout_hash(const Scene *scene)
{
    // A sum does not depend on the order.
    uint64_t actors = 0;
    array_for_each (actor, &scene->actors)
        if (!(actor->flags & ACTOR_DESTROYED) && !actor_is_light(actor))
            actors += actor_layout_hash(actor);

    Hasher hasher = {.seed = actors};
    array_for_each (start, &scene->starts) {
        hasher_add_vec3(&hasher, start->position_cm);
        hasher_add_double(&hasher, start->yaw_deg);
    }
    hasher_add_vec3(&hasher, scene->goal_cm);
    hasher_add_vec3(&hasher, scene->goal_size_cm);
    return hasher_finish(&hasher);
}
