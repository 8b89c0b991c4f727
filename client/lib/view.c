// Queries on a seat's world: its state, actors, pawns, raycasts and sweeps.
#include "client/lib/client.h"
#include "common/scene/actor_class.h"
#include "common/scene/raycast.h"
#include "common/sim/sweep.h"

void client_state_from_pawn(const PawnState *pawn, const Scene *scene, SimtraceState *state)
{
    state->grounded = pawn->grounded;
    state->position_cm = vec3_to_public(pawn->position_cm);
    state->eye_cm = vec3_to_public(pawn_camera(pawn).position_cm);
    state->velocity_cm_s = vec3_to_public(pawn->velocity_cm_s);
    state->goal_relative_cm = vec3_to_public(pawn_goal_relative_cm(pawn, scene));
    state->pitch_deg = pawn->pitch_deg;
    state->yaw_deg = pawn->yaw_deg;
}

PawnState client_pawn_from_state(const SimtraceState *state)
{
    return (PawnState){vec3_from_public(state->position_cm), vec3_from_public(state->velocity_cm_s),
                       state->pitch_deg, state->yaw_deg, state->grounded};
}

void *simtrace_seat_user_data(const SimtraceSeat *seat)
{
    return seat->user_data;
}

const char *simtrace_seat_episode_id(const SimtraceSeat *seat)
{
    return seat->joined.episode_id;
}

double simtrace_seat_fov_deg(const SimtraceSeat *seat)
{
    return seat->joined.camera.fov_deg;
}

const SimtraceState *simtrace_seat_state(const SimtraceSeat *seat)
{
    return &seat->state;
}

static Vec3 extrapolated_velocity(const SimtraceSeat *seat, ActorId id)
{
    const Extrapolation *extrapolation = extrapolator_find(&seat->extrapolator, id);
    return extrapolation ? vec3_scale(extrapolation->step_cm, FRAMES_PER_SECOND) : (Vec3){0};
}

Vec3 client_actor_velocity(const void *seat, const Actor *actor)
{
    return extrapolated_velocity(seat, actor->id);
}

bool simtrace_actor(const SimtraceSeat *seat, int32_t id, SimtraceActor *actor)
{
    if (id < 0 || id >= seat->scene.next_id)
        return false;
    const Actor *found = scene_actor(&seat->scene, id);
    if (!found) {
        *actor = (SimtraceActor){.name = ""};
        return true;
    }
    *actor = (SimtraceActor){
        .name = found->name,
        .min_cm = vec3_to_public(found->bounds.min),
        .max_cm = vec3_to_public(found->bounds.max),
        .blocks_pawns = found->flags & ACTOR_BLOCKS_PAWNS,
        .blocks_shots = found->flags & ACTOR_BLOCKS_SHOTS,
        .is_target = found->flags & ACTOR_TARGET,
        .is_body = found->flags & ACTOR_DYNAMIC,
    };
    actor->velocity_cm_s = vec3_to_public(extrapolated_velocity(seat, id));
    return true;
}

const char *simtrace_actor_class(const SimtraceSeat *seat, int32_t id)
{
    const Actor *actor = id >= 0 && id < seat->scene.next_id ? scene_actor(&seat->scene, id) : NULL;
    return actor ? actor_class_name(actor) : "";
}

uint16_t simtrace_class_number(const char *name)
{
    return class_number(name);
}

int32_t simtrace_next_actor(const SimtraceSeat *seat, int32_t after)
{
    const Scene *scene = &seat->scene;
    for (size_t slot = scene_lower_bound(scene, MIN(after, ACTOR_ID_MAX) + 1);
         slot < scene->actors.count; slot++)
        if (!(scene->actors.items[slot].flags & ACTOR_DESTROYED))
            return scene->actors.items[slot].id;
    return ACTOR_NONE;
}

int32_t simtrace_find_actor(const SimtraceSeat *seat, const char *name)
{
    return scene_find(&seat->scene, name);
}

int32_t simtrace_changed_actor(const SimtraceSeat *seat, int32_t n)
{
    return (size_t)n < seat->extrapolator.list.count ? seat->extrapolator.list.items[n].actor
                                                     : ACTOR_NONE;
}

SimtraceVec3 simtrace_goal_size_cm(const SimtraceSeat *seat)
{
    return vec3_to_public(seat->scene.goal_size_cm);
}

SimtraceVec3 simtrace_goal_cm(const SimtraceSeat *seat)
{
    return vec3_to_public(seat->scene.goal_cm);
}

bool simtrace_pawn(const SimtraceSeat *seat, int32_t n, SimtracePawn *pawn)
{
    if ((size_t)n >= seat->latest_snapshot.pawns.count)
        return false;
    const PawnSnapshot *found = &seat->latest_snapshot.pawns.items[n];
    *pawn = (SimtracePawn){
        .id = found->id,
        .team = found->team,
        .health = found->health,
        .body_actor = found->body,
        .is_own = found->id == seat->joined.pawn,
        .position_cm = vec3_to_public(found->state.position_cm),
        .velocity_cm_s = vec3_to_public(found->state.velocity_cm_s),
        .pitch_deg = found->state.pitch_deg,
        .yaw_deg = found->state.yaw_deg,
    };
    return true;
}

bool simtrace_own_pawn(const SimtraceSeat *seat, SimtracePawn *pawn)
{
    for (int32_t n = 0; simtrace_pawn(seat, n, pawn); n++)
        if (pawn->is_own)
            return true;
    return false;
}

int32_t simtrace_team_score(const SimtraceSeat *seat, int32_t team)
{
    _Static_assert(SIMTRACE_TEAMS_MAX == TEAMS_MAX, "the public header repeats it");
    return team >= 1 && team <= TEAMS_MAX ? seat->latest_snapshot.scores[team - 1] : 0;
}

int32_t simtrace_raycast(const SimtraceSeat *seat, SimtraceRayKind kind, SimtraceVec3 from_cm,
                         SimtraceVec3 to_cm, double *distance_cm)
{
    Vec3 origin = vec3_from_public(from_cm);
    Vec3 offset = vec3_sub(vec3_from_public(to_cm), origin);
    RayHit hit = scene_raycast(&seat->scene, (Ray){origin, vec3_unit(offset), vec3_length(offset)},
                               kind == SIMTRACE_RAY_BODY ? ACTOR_BLOCKS_PAWNS : ACTOR_BLOCKS_SHOTS);
    if (distance_cm)
        *distance_cm = hit.distance_cm;
    return hit.actor;
}

int32_t simtrace_sweep(const SimtraceSeat *seat, SimtraceVec3 from_cm, SimtraceVec3 to_cm,
                       double *distance_cm)
{
    Vec3 move_cm = vec3_sub(vec3_from_public(to_cm), vec3_from_public(from_cm));
    SweepHit hit = sweep_capsule(&seat->scene, vec3_from_public(from_cm), move_cm);
    if (distance_cm)
        *distance_cm = hit.fraction * vec3_length(move_cm);
    return hit.actor;
}
