#include "common/physics/solids.h"

static bool is_solid(const Physics *physics, const Actor *actor)
{
    return (actor->flags & (ACTOR_BLOCKS_PAWNS | ACTOR_PAWN)) == ACTOR_BLOCKS_PAWNS &&
           actor_has_volume(actor) && !find_by_id(&physics->bodies, actor->id);
}

static Solid still_solid(const Actor *actor)
{
    return (Solid){actor->id,      actor->mesh, actor->pose.location_cm,
                   actor->stretch, actor->axes, .bounds = actor->bounds};
}

void solids_find_moving(Physics *physics, const Scene *scene, Solids *moving)
{
    moving->count = 0;
    array_for_each (move, &physics->moves) {
        const Actor *actor = scene_actor(scene, move->id);
        Pose from = physics->move_starts.items[move->start];
        if (!actor || pose_is_same(&actor->pose, &from))
            continue;
        Actor before = *actor;
        actor_set_pose(&before, from);
        if (!is_solid(physics, actor) && !is_solid(physics, &before))
            continue;
        Solid solid = still_solid(&before);
        solid.motion_cm = vec3_sub(actor->pose.location_cm, from.location_cm);
        if (vec3_length(solid.motion_cm) > PHYSICS_SPEED_MAX_CM_S * STEP_S ||
            vec3_distance(actor->pose.scale, from.scale) > 0) {
            physics_wake(physics, before.bounds);
            physics_wake(physics, actor->bounds);
            continue;
        }
        solid.turn_rad = quat_turn_between(from.rotation, actor->pose.rotation);
        solid.bounds =
            bounds_include(bounds_include(before.bounds, actor->bounds.min), actor->bounds.max);
        physics_wake(physics, solid.bounds);
        array_push(moving, solid);
    }
    physics->moves.count = physics->move_starts.count = 0;
}

void solids_find_near(Physics *physics, const Scene *scene, const Solids *moving,
                      const Bounds *reach, Solids *found)
{
    for (BroadPhaseWalk walk = scene_walk(scene, reach); broad_phase_walk_next(&walk);) {
        const Actor *actor = &scene->actors.items[walk.slot];
        if (bounds_overlap(reach, &actor->bounds) && is_solid(physics, actor) &&
            !find_by_id(moving, actor->id))
            array_push(found, still_solid(actor));
    }
    array_for_each (solid, moving)
        if (bounds_overlap(reach, &solid->bounds))
            array_push(found, *solid);
    // The count of work can change a result, so it must not depend on the index or on compaction.
    size_t tests = moving->count + scene->actors.count - (size_t)scene->destroyed_count;
    physics->work += 1 + (int64_t)tests / 32;
}
