#include "common/sim/grab.h"

#include "common/sim/ground.h"
#include "common/sim/movement.h"
#include "common/sim/world_physics.h"

// It lifts the heaviest body with 2 g to spare.
#define HOLD_FORCE_KG_CM_S2 (3 * GRAB_MASS_MAX_KG * PHYSICS_GRAVITY_CM_S2)
// A body is dropped once it has been this far from its place for this long.
#define STUCK_CM 150.0
#define STUCK_FRAMES 20
// A hold closes part of the gap in each step, so it aims this far ahead of a moving pawn.
#define LEAD_S (1 / (PHYSICS_HOLD_GAIN * FRAMES_PER_SECOND))

// Turned about Z.
static Quat yawed(Quat rotation, double yaw_deg)
{
    SinCos half = sin_cos_deg(yaw_deg / 2);
    Vec3 axis = {rotation.x, rotation.y, rotation.z}, turn = {0, 0, half.sin};
    Vec3 product = vec3_along(vec3_along(vec3_cross(turn, axis), axis, half.cos), turn, rotation.w);
    return (Quat){product.x, product.y, product.z, half.cos * rotation.w - vec3_dot(turn, axis)};
}

ActorId grab_held(const World *world, PawnId id)
{
    const Pawn *pawn = &world->pawns.items[id];
    return pawn->end_reason == END_NONE && world_has_body(world, pawn->grab.body) ? pawn->grab.body
                                                                                  : ACTOR_NONE;
}

static bool is_held(const World *world, ActorId body)
{
    array_for_each (pawn, &world->pawns)
        if (pawn->grab.body == body && pawn->end_reason == END_NONE)
            return true;
    return false;
}

static void drop(World *world, Pawn *pawn)
{
    if (world_has_body(world, pawn->grab.body))
        physics_release(world->physics, pawn->grab.body);
    pawn->grab.body = ACTOR_NONE;
}

void grab_drop(World *world, ActorId body)
{
    array_for_each (pawn, &world->pawns)
        if (pawn->grab.body == body)
            drop(world, pawn);
}

static bool is_within_reach(const Pawn *pawn, const Actor *actor)
{
    Vec3 eye_cm = pawn_camera(&pawn->state).position_cm;
    Vec3 nearest_cm = vec3_max(actor->bounds.min, vec3_min(actor->bounds.max, eye_cm));
    return vec3_distance(eye_cm, nearest_cm) <= GRAB_REACH_CM;
}

bool grab_begin(World *world, PawnId id, ActorId body)
{
    Pawn *pawn = &world->pawns.items[id];
    if (grab_held(world, id) == body)
        return true;
    const Actor *actor = scene_actor(&world->scene, body);
    if (pawn->end_reason != END_NONE || pawn->is_waiting || is_held(world, body) ||
        physics_body_state(world->physics, body).mass_kg > GRAB_MASS_MAX_KG ||
        !is_within_reach(pawn, actor) || ground_actor(&world->scene, &pawn->state) == body)
        return false;
    drop(world, pawn);
    pawn->grab = (Grab){.body = body,
                        .rotation = yawed(actor->pose.rotation, -pawn->state.yaw_deg),
                        .distance_cm = grab_distance_cm(actor)};
    return true;
}

void grab_release(World *world, PawnId id, double speed_cm_s)
{
    Pawn *pawn = &world->pawns.items[id];
    ActorId body = grab_held(world, id);
    drop(world, pawn);
    if (body == ACTOR_NONE)
        return;
    Vec3 forward = basis_from_view(pawn->state.pitch_deg, pawn->state.yaw_deg).forward;
    Vec3 velocity_cm_s = vec3_along(pawn->state.velocity_cm_s, forward, speed_cm_s);
    world_set_body_velocity(world, body, (BodyVelocity){velocity_cm_s});
}

void grab_make_passable(World *world, ActorId body)
{
    const Actor *actor = scene_actor(&world->scene, body);
    if (!(actor->flags & ACTOR_BLOCKS_PAWNS))
        return;
    world_restyle_actor(world, body, actor->material, actor_flags_passable(actor->flags));
    array_for_each (listed, &world->passable_bodies)
        if (*listed == body) // a script has turned Solid off and on
            return;
    array_push(&world->passable_bodies, body);
}

static void carry(World *world, Pawn *pawn)
{
    Grab *grab = &pawn->grab;
    PawnState next = pawn->state;
    movement_turn(&next, LOOK_DEG_PER_UNIT * pawn->action.look_yaw,
                  LOOK_DEG_PER_UNIT * pawn->action.look_pitch);
    Vec3 centre_cm =
        vec3_along(pawn_camera(&next).position_cm,
                   basis_from_view(next.pitch_deg, next.yaw_deg).forward, grab->distance_cm);
    BodyState body = physics_body_state(world->physics, grab->body);
    bool is_far = vec3_distance(centre_cm, body.centre_of_mass_cm) > STUCK_CM;
    grab->far_frames = is_far ? grab->far_frames + 1 : 0;

    Basis axes = basis_from_quat(body.pose.rotation);
    Vec3 offset_cm = basis_to_local(&axes, vec3_sub(body.pose.location_cm, body.centre_of_mass_cm));
    Hold hold = {.rotation = yawed(grab->rotation, next.yaw_deg),
                 .force_max_kg_cm_s2 = HOLD_FORCE_KG_CM_S2,
                 .holder = PAWN_FIRST_CONTACT_ID + pawn->id};
    axes = basis_from_quat(hold.rotation);
    hold.location_cm = vec3_add(vec3_along(centre_cm, next.velocity_cm_s, LEAD_S),
                                basis_to_world(&axes, offset_cm));
    if (grab->far_frames > STUCK_FRAMES || !lengths_are_valid(hold.location_cm)) {
        drop(world, pawn);
        return;
    }
    physics_hold(world->physics, grab->body, &hold);
    grab_make_passable(world, grab->body);
}

static bool is_clear_of_pawns(const World *world, Actor actor)
{
    actor.flags |= ACTOR_BLOCKS_PAWNS;
    array_for_each (pawn, &world->pawns)
        if (pawn->present && sweep_overlaps(&actor, pawn->state.position_cm))
            return false;
    return true;
}

static void restore_blocking(World *world)
{
    size_t kept = 0;
    array_for_each (id, &world->passable_bodies) {
        const Actor *actor = scene_actor(&world->scene, *id);
        if (!actor || !(actor->flags & ACTOR_PASSABLE))
            continue;
        if (is_held(world, *id) || !is_clear_of_pawns(world, *actor))
            world->passable_bodies.items[kept++] = *id;
        else
            world_restyle_actor(world, *id, actor->material, actor_flags_styled(actor->flags));
    }
    world->passable_bodies.count = kept;
}

void grab_update(World *world)
{
    array_for_each (pawn, &world->pawns)
        if (grab_held(world, pawn->id) == ACTOR_NONE)
            drop(world, pawn);
    array_for_each (pawn, &world->pawns)
        if (pawn->grab.body != ACTOR_NONE)
            carry(world, pawn);
    restore_blocking(world);
}
