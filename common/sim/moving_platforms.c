#include "common/sim/moving_platforms.h"

#include "common/sim/depenetration.h"
#include "common/sim/ground.h"
#include "common/sim/movement.h"

#define SLIDES_MAX 3
#define STANDING_TOLERANCE_CM 0.1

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

// Moves the pawn along whatever stands still. Moving actors are handled later.
static void drag(const Scene *scene, const Motions *motions, PawnState *pawn, Vec3 move_cm)
{
    for (int slides = 0; slides < SLIDES_MAX; slides++) {
        SweepHit hit = sweep_capsule_among(scene, is_still, motions, pawn->position_cm, move_cm);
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

// Returns how far the pawn's ground has taken it.
static Vec3 ride(const Scene *scene, const Motions *motions, PawnState *pawn)
{
    Vec3 from_cm = pawn->position_cm;
    array_for_each (motion, motions) {
        Mover mover;
        if (!find_mover(scene, motion, from_cm, &mover) || !was_standing_on(&mover, pawn))
            continue;
        Vec3 shift_cm = shift_with(&mover, from_cm);
        if (vec3_length(shift_cm) > PLATFORM_STEP_MAX_CM ||
            vec3_length(shift_cm) + fabs(turn_deg(&mover)) == 0)
            continue;
        drag(scene, motions, pawn, shift_cm);
        movement_turn(pawn, turn_deg(&mover), 0);
        break;
    }
    return vec3_sub(pawn->position_cm, from_cm);
}

// Seen from the actor, it is the pawn that has moved. Sweeping that move finds the touch however
// thin the actor is.
static bool push(const Scene *scene, const Motions *motions, Vec3 earlier_cm, PawnState *pawn)
{
    bool pushed = false;
    array_for_each (motion, motions) {
        Mover mover;
        if (!find_mover(scene, motion, earlier_cm, &mover))
            continue;
        Vec3 shift_cm = shift_with(&mover, earlier_cm), from_cm = vec3_add(earlier_cm, shift_cm);
        if (vec3_length(shift_cm) > PLATFORM_STEP_MAX_CM)
            continue;
        Scene alone = {.actors = {&mover.now, 1}};
        SweepHit hit = sweep_capsule(&alone, from_cm, vec3_sub(pawn->position_cm, from_cm));
        if (hit.actor == ACTOR_NONE)
            continue;
        double depth_cm = vec3_dot(vec3_sub(hit.centre_cm, pawn->position_cm), hit.contact.normal);
        drag(scene, motions, pawn, vec3_scale(hit.contact.normal, depth_cm));
        pushed |= !ground_is_walkable(hit.contact.normal);
    }
    return pushed;
}

static bool is_caught(const Scene *scene, const Motions *motions, Vec3 centre_cm)
{
    array_for_each (motion, motions)
        if (sweep_overlaps(scene_actor(scene, motion->actor), centre_cm))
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
    // A pawn that leaves a platform keeps its speed, so a jump lands where it began.
    if (!pawn->grounded)
        pawn->velocity_cm_s = vec3_along(pawn->velocity_cm_s, ridden_cm, FRAMES_PER_SECOND);
    return movement_undo_if_invalid(pawn, &before) || blocked;
}
