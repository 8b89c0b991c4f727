// What a seat can see of its world.
#include "client/lib/client.h"
#include "common/scene/raycast.h"

static SimtraceVec3 public_vec3(Vec3 v)
{
    return (SimtraceVec3){v.x, v.y, v.z};
}

void client_describe_pawn(const PawnState *pawn, const Scene *scene, SimtraceState *state)
{
    state->grounded = pawn->grounded;
    state->position_cm = public_vec3(pawn->position_cm);
    state->eye_cm = public_vec3(pawn_camera(pawn).position_cm);
    state->velocity_cm_s = public_vec3(pawn->velocity_cm_s);
    state->goal_relative_cm = public_vec3(pawn_goal_relative_cm(pawn, scene));
    state->pitch_deg = pawn->pitch_deg;
    state->yaw_deg = pawn->yaw_deg;
}

void *simtrace_seat_user_data(const SimtraceSeat *seat)
{
    return seat->user_data;
}

const char *simtrace_seat_episode_id(const SimtraceSeat *seat)
{
    return seat->joined.episode_id;
}

const SimtraceState *simtrace_seat_state(const SimtraceSeat *seat)
{
    return &seat->state;
}

bool simtrace_actor(const SimtraceSeat *seat, int32_t index, SimtraceActor *actor)
{
    if (index < 0 || (size_t)index >= seat->scene.actors.count)
        return false;
    const Actor *found = &seat->scene.actors.items[index];
    *actor = (SimtraceActor){
        .name = found->name,
        .min_cm = public_vec3(found->bounds.min),
        .max_cm = public_vec3(found->bounds.max),
        .blocks_pawns = found->flags & ACTOR_BLOCKS_PAWNS,
        .blocks_shots = found->flags & ACTOR_BLOCKS_SHOTS,
        .is_target = found->flags & ACTOR_TARGET,
    };
    return true;
}

int32_t simtrace_find_actor(const SimtraceSeat *seat, const char *name)
{
    return scene_find(&seat->scene, name);
}

SimtraceVec3 simtrace_goal_cm(const SimtraceSeat *seat)
{
    return public_vec3(seat->scene.goal_cm);
}

int32_t simtrace_raycast(const SimtraceSeat *seat, SimtraceRayKind kind, SimtraceVec3 from_cm,
                         SimtraceVec3 to_cm, double *distance_cm)
{
    Vec3 origin = {from_cm.x, from_cm.y, from_cm.z};
    Vec3 offset = vec3_sub((Vec3){to_cm.x, to_cm.y, to_cm.z}, origin);
    RayHit hit = scene_raycast(&seat->scene, (Ray){origin, vec3_unit(offset), vec3_length(offset)},
                               kind == SIMTRACE_RAY_BODY ? ACTOR_BLOCKS_PAWNS : ACTOR_BLOCKS_SHOTS);
    if (distance_cm)
        *distance_cm = hit.distance_cm;
    return hit.actor;
}
