#include "common/sim/moving_platforms.h"

#include "common/sim/depenetration.h"
#include "common/sim/ground.h"
#include "common/sim/movement.h"

#define SLIDES_MAX 3
#define STANDING_TOLERANCE_CM 0.1
// A rigid body's turning moves its rider no farther in a frame, or a rolling ball would throw it.
#define BODY_TURN_SHIFT_MAX_CM 15.0
// Nor is a pawn carried by a body that goes farther.
#define BODY_STEP_MAX_CM 50.0
#define PUSH_REACH_CM 1.0

// One actor before and after its motion.
typedef struct Mover {
    Actor earlier, now;
} Mover;

// Returns false if the actor was too far from the pawn to matter, or was not there at all.
static bool find_mover(const Scene *scene, const Motion *motion, Vec3 centre_cm, Mover *mover)
{
    const Actor *actor = scene_actor(scene, motion->actor);
    double reach_cm = CAPSULE_HALF_HEIGHT_CM + 2 * PLATFORM_STEP_MAX_CM;
    Bounds reach = bounds_around(centre_cm, (Vec3){reach_cm, reach_cm, reach_cm});
    if (!bounds_overlap(&reach, &actor->bounds))
        return false;
    *mover = (Mover){*actor, *actor};
    actor_set_pose(&mover->earlier, motion->earlier_pose);
    return actor_has_volume(&mover->earlier);
}

// How far the capsule would have gone if its lower end were fixed to the actor.
static Vec3 shift_with(const Mover *mover, Vec3 centre_cm)
{
    const Actor *earlier = &mover->earlier;
    Vec3 end_cm = vec3_sub(centre_cm, (Vec3){0, 0, CAPSULE_HALF_AXIS_CM});
    Vec3 local = basis_to_local(&earlier->axes, vec3_sub(end_cm, earlier->pose.location_cm));
    local = vec3_div(local, earlier->stretch);
    return vec3_sub(actor_point_to_world(&mover->now, local), actor_point_to_world(earlier, local));
}

static bool is_still(const void *motions, ActorId id)
{
    array_for_each (motion, (const Motions *)motions)
        if (motion->actor == id)
            return false;
    return true;
}

static bool is_another(const void *own_id, ActorId id)
{
    return id != *(const ActorId *)own_id;
}

// Moves the pawn along the actors that the filter accepts.
static void drag(const Scene *scene, SweepFilter *blocks, const void *object, PawnState *pawn,
                 Vec3 move_cm)
{
    for (int slides = 0; slides < SLIDES_MAX; slides++) {
        SweepHit hit = sweep_capsule_among(scene, blocks, object, pawn->position_cm, move_cm);
        pawn->position_cm = hit.centre_cm;
        if (hit.actor == ACTOR_NONE)
            return;
        move_cm = vec3_scale(move_cm, 1 - hit.fraction);
        move_cm = vec3_along(move_cm, hit.contact.normal, -vec3_dot(move_cm, hit.contact.normal));
    }
}

static bool was_standing_on(Mover *mover, const PawnState *pawn)
{
    Scene alone = {.actors = {&mover->earlier, 1}};
    Vec3 down_cm = {0, 0, -GROUND_HOVER_CM - STANDING_TOLERANCE_CM};
    SweepHit hit = sweep_capsule(&alone, pawn->position_cm, down_cm);
    return hit.actor != ACTOR_NONE && ground_is_under(&alone, &hit);
}

static double turn_deg(const Mover *mover)
{
    Vec3 ahead = basis_to_local(&mover->earlier.axes, (Vec3){1, 0, 0});
    Vec3 before = basis_to_world(&mover->earlier.axes, ahead);
    Vec3 after = basis_to_world(&mover->now.axes, ahead);
    return atan2_deg(after.y, after.x) - atan2_deg(before.y, before.x);
}

static bool is_body(const Scene *scene, const Motion *motion)
{
    return scene_actor(scene, motion->actor)->flags & ACTOR_DYNAMIC;
}

// A body does not turn its rider's view. Returns the body's level move.
static Vec3 ride_body(const Scene *scene, const Mover *mover, PawnState *pawn)
{
    Vec3 step_cm = vec3_sub(mover->now.pose.location_cm, mover->earlier.pose.location_cm);
    if (vec3_length(step_cm) > BODY_STEP_MAX_CM)
        return (Vec3){0, 0, 0};
    Vec3 turn_cm = vec3_sub(shift_with(mover, pawn->position_cm), step_cm);
    Vec3 level_cm = vec3_limit(vec3_flat(turn_cm), BODY_TURN_SHIFT_MAX_CM);
    Vec3 shift_cm = vec3_add(step_cm, level_cm);
    shift_cm.z += clamp(turn_cm.z, -BODY_STEP_MAX_CM, BODY_STEP_MAX_CM);
    drag(scene, is_another, &mover->now.id, pawn, shift_cm);
    return vec3_flat(step_cm);
}

// Returns the move that the pawn keeps if it leaves its ground.
static Vec3 ride(const Scene *scene, const Motions *motions, PawnState *pawn)
{
    Vec3 from_cm = pawn->position_cm;
    array_for_each (motion, motions) {
        Mover mover;
        if (!find_mover(scene, motion, from_cm, &mover) || !was_standing_on(&mover, pawn))
            continue;
        if (is_body(scene, motion))
            return ride_body(scene, &mover, pawn);
        Vec3 shift_cm = shift_with(&mover, from_cm);
        if (vec3_length(shift_cm) > PLATFORM_STEP_MAX_CM ||
            vec3_length(shift_cm) + fabs(turn_deg(&mover)) == 0)
            continue;
        drag(scene, is_still, motions, pawn, shift_cm);
        movement_turn(pawn, turn_deg(&mover), 0);
        break;
    }
    return vec3_sub(pawn->position_cm, from_cm);
}

// Seen from the actor, it is the pawn that has moved. Sweeping that move finds the touch however
// thin the actor is. Bodies push no pawn: physics stops them at it.
static bool push(const Scene *scene, const Motions *motions, Vec3 earlier_cm, PawnState *pawn)
{
    bool pushed = false;
    array_for_each (motion, motions) {
        Mover mover;
        if (is_body(scene, motion) || !find_mover(scene, motion, earlier_cm, &mover))
            continue;
        Vec3 shift_cm = shift_with(&mover, earlier_cm), from_cm = vec3_add(earlier_cm, shift_cm);
        if (vec3_length(shift_cm) > PLATFORM_STEP_MAX_CM)
            continue;
        Scene alone = {.actors = {&mover.now, 1}};
        SweepHit hit = sweep_capsule(&alone, from_cm, vec3_sub(pawn->position_cm, from_cm));
        if (hit.actor == ACTOR_NONE)
            continue;
        double depth_cm = vec3_dot(vec3_sub(hit.centre_cm, pawn->position_cm), hit.contact.normal);
        drag(scene, is_still, motions, pawn, vec3_scale(hit.contact.normal, depth_cm));
        pushed |= !ground_is_walkable(hit.contact.normal);
    }
    return pushed;
}

static bool is_caught(const Scene *scene, const Motions *motions, Vec3 centre_cm)
{
    array_for_each (motion, motions)
        if (!is_body(scene, motion) && sweep_overlaps(scene_actor(scene, motion->actor), centre_cm))
            return true;
    return false;
}

// A pawn that has run into a body keeps the body's pace, or its own if the body is light and
// yields. If it stopped, as it does at a wall, it would push in jerks.
static void follow_body(const Scene *scene, const Motions *motions, Vec3 wished_cm_s,
                        PawnState *pawn)
{
    SweepHit hit =
        sweep_capsule(scene, pawn->position_cm, vec3_scale(vec3_unit(wished_cm_s), PUSH_REACH_CM));
    array_for_each (motion, motions) {
        Mover mover;
        if (motion->actor != hit.actor || !is_body(scene, motion) ||
            !find_mover(scene, motion, pawn->position_cm, &mover))
            continue;
        Vec3 ahead = vec3_unit(vec3_scale(vec3_flat(hit.contact.normal), -1));
        Vec3 point_cm = vec3_add(hit.contact.point_cm, (Vec3){0, 0, CAPSULE_HALF_AXIS_CM});
        double step_cm = vec3_dot(shift_with(&mover, point_cm), ahead);
        double pace_cm_s = vec3_dot(wished_cm_s, ahead);
        if (!(mover.now.flags & ACTOR_LIGHTWEIGHT) || step_cm < BODY_YIELDING_CM)
            pace_cm_s = lesser(step_cm * FRAMES_PER_SECOND, pace_cm_s);
        double gain_cm_s = pace_cm_s - vec3_dot(pawn->velocity_cm_s, ahead);
        if (gain_cm_s > 0)
            pawn->velocity_cm_s =
                vec3_without_negative_zero(vec3_along(pawn->velocity_cm_s, ahead, gain_cm_s));
    }
}

static bool any_is_body(const Scene *scene, const Motions *motions)
{
    array_for_each (motion, motions)
        if (is_body(scene, motion))
            return true;
    return false;
}

bool platforms_step(const Scene *scene, const Motions *motions, PawnState *pawn,
                    const Action *action)
{
    if (motions->count == 0)
        return movement_step(scene, pawn, action);

    PawnState before = *pawn;
    Vec3 ridden_cm = pawn->grounded ? ride(scene, motions, pawn) : (Vec3){0, 0, 0};
    bool blocked = push(scene, motions, before.position_cm, pawn);
    if (is_caught(scene, motions, pawn->position_cm)) {
        pawn->position_cm = depenetration_find(scene, pawn->position_cm);
        blocked = true;
    }
    blocked |= movement_step(scene, pawn, action);
    if (blocked && any_is_body(scene, motions))
        follow_body(scene, motions, movement_wished_velocity(&before, action), pawn);
    // A pawn that leaves a platform keeps its speed, so a jump lands where it began.
    if (!pawn->grounded)
        pawn->velocity_cm_s = vec3_along(pawn->velocity_cm_s, ridden_cm, FRAMES_PER_SECOND);
    return movement_undo_if_invalid(pawn, &before) || blocked;
}
