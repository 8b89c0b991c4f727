#include "common/sim/movement.h"

#include "common/sim/slide.h"

#define FRAME_S (1.0 / FRAMES_PER_SECOND)
#define ACCELERATION_CM_S2 2048.0
#define TURNING_FRICTION_PER_S 8.0
#define BRAKING_FRICTION_PER_S 16.0
#define BRAKING_CM_S2 2048.0
#define JUMP_SPEED_CM_S 520.0
#define GRAVITY_CM_S2 980.0
#define FALL_SPEED_MAX_CM_S 4000.0
#define AIR_CONTROL 0.6
#define PITCH_MAX_DEG 89.9
#define UNEXPLAINED_MOVE_MAX_CM 100.0

// Where the action asks to go, in the world. At most 1 long.
static Vec3 wished_move(const PawnState *pawn, const Action *action)
{
    // Not written out as a*c - b*s and a*s + b*c: where the processor can, GCC 12 fuses that pair
    // in spite of -ffp-contract=off.
    Basis facing = basis_from_view(0, pawn->yaw_deg);
    Vec3 ahead = vec3_scale(facing.forward, action->move_forward);
    return vec3_limit(vec3_along(ahead, facing.right, action->move_right), 1);
}

// Brakes down to the wished speed, and turns what speed is left toward the wished direction.
static Vec3 with_friction(Vec3 velocity, Vec3 wish)
{
    double speed = vec3_length(velocity), wished_speed = vec3_length(wish) * TOP_SPEED_CM_S;
    if (speed > wished_speed) {
        double braked = speed - (BRAKING_FRICTION_PER_S * speed + BRAKING_CM_S2) * FRAME_S;
        speed = greater(braked, wished_speed);
        velocity = vec3_limit(velocity, speed);
    }
    if (wished_speed == 0)
        return velocity;
    Vec3 correction = vec3_sub(vec3_scale(vec3_unit(wish), speed), velocity);
    return vec3_along(velocity, correction, TURNING_FRICTION_PER_S * FRAME_S);
}

// Never beyond the wished speed, unless the pawn is already faster.
static Vec3 accelerated(Vec3 velocity, Vec3 wish, double control)
{
    double limit = greater(vec3_length(velocity), vec3_length(wish) * TOP_SPEED_CM_S);
    return vec3_limit(vec3_along(velocity, wish, control * ACCELERATION_CM_S2 * FRAME_S), limit);
}

static bool walk(const Scene *scene, PawnState *pawn, Vec3 wish)
{
    pawn->velocity_cm_s = accelerated(with_friction(pawn->velocity_cm_s, wish), wish, 1);
    return slide_on_ground(scene, pawn, vec3_scale(pawn->velocity_cm_s, FRAME_S));
}

static bool fall(const Scene *scene, PawnState *pawn, Vec3 wish)
{
    Vec3 before = pawn->velocity_cm_s;
    pawn->velocity_cm_s = accelerated(vec3_flat(before), wish, AIR_CONTROL);
    pawn->velocity_cm_s.z = greater(before.z - GRAVITY_CM_S2 * FRAME_S, -FALL_SPEED_MAX_CM_S);
    // The mean of the two velocities keeps a jump exactly on its parabola.
    return slide_in_air(scene, pawn,
                        vec3_scale(vec3_add(before, pawn->velocity_cm_s), FRAME_S / 2));
}

Vec3 movement_wished_velocity(const PawnState *pawn, const Action *action)
{
    Vec3 wish = wished_move(pawn, action), velocity = vec3_flat(pawn->velocity_cm_s);
    return pawn->grounded && !action->jump ? accelerated(with_friction(velocity, wish), wish, 1)
                                           : accelerated(velocity, wish, AIR_CONTROL);
}

void movement_turn(PawnState *pawn, double right_deg, double down_deg)
{
    double pitch_deg = wrap_180_deg(pawn->pitch_deg) - down_deg;
    pawn->pitch_deg = wrap_360_deg(clamp(pitch_deg, -PITCH_MAX_DEG, PITCH_MAX_DEG));
    pawn->yaw_deg = wrap_360_deg(pawn->yaw_deg + right_deg);
}

bool movement_undo_if_invalid(PawnState *pawn, const PawnState *before)
{
    if (lengths_are_valid(pawn->position_cm) && lengths_are_valid(pawn->velocity_cm_s))
        return false;
    *pawn = *before;
    pawn->velocity_cm_s = (Vec3){0, 0, 0};
    return true;
}

bool movement_step(const Scene *scene, PawnState *pawn, const Action *action)
{
    PawnState before = *pawn;
    Vec3 wish = wished_move(pawn, action);
    if (action->jump && pawn->grounded) {
        pawn->velocity_cm_s.z = JUMP_SPEED_CM_S;
        pawn->grounded = false;
    }
    bool blocked = pawn->grounded ? walk(scene, pawn, wish) : fall(scene, pawn, wish);
    movement_turn(pawn, LOOK_DEG_PER_UNIT * action->look_yaw,
                  LOOK_DEG_PER_UNIT * action->look_pitch);
    pawn->position_cm = vec3_without_negative_zero(pawn->position_cm);
    pawn->velocity_cm_s = vec3_without_negative_zero(pawn->velocity_cm_s);
    return movement_undo_if_invalid(pawn, &before) || blocked;
}

bool movement_exceeds_speed(Vec3 from_cm, const PawnState *pawn)
{
    return vec3_distance(from_cm, pawn->position_cm) >
           vec3_length(pawn->velocity_cm_s) * FRAME_S + UNEXPLAINED_MOVE_MAX_CM;
}

Action movement_estimate_action(const PawnState *before, const PawnState *after)
{
    Basis facing = basis_from_view(0, before->yaw_deg);
    Vec3 pace = vec3_limit(vec3_scale(vec3_flat(after->velocity_cm_s), 1 / TOP_SPEED_CM_S), 1);
    const double axes[] = {vec3_dot(pace, facing.right), vec3_dot(pace, facing.forward),
                           wrap_180_deg(after->yaw_deg - before->yaw_deg) / LOOK_DEG_PER_UNIT,
                           wrap_180_deg(before->pitch_deg - after->pitch_deg) / LOOK_DEG_PER_UNIT};
    bool jumped = before->grounded && after->velocity_cm_s.z > JUMP_SPEED_CM_S / 2;
    Action action = {0};
    action_set_axes(&action, axes);
    action.jump = jumped;
    return action;
}
