#include "client/bot/carrying.h"

#include "common/scene/raycast.h"
#include "common/sim/grab.h"

#define LIFT_GAP_CM 10.0
#define LIFT_EARLY_CM 100.0
#define LIFT_MAX_FRACTION 0.8 // of the body's distance from the eye

#define SWING_WIDE_DEG 50.0
#define SWING_STEP_DEG 10.0
#define SWING_STEPS_ON_MAX 3
#define SWING_STEPS_BACK_MAX 9
#define SWING_AHEAD_CM 55.0
#define DRAG_DEG 30.0
#define CAUGHT_CM 70.0

// The pitch at which the body passes over the heavy ones around the pawn. It is 0 among low ones.
static double clearing_pitch_deg(const NavState *state, const Actor *held)
{
    double hold_cm = grab_distance_cm(held), rise_cm = 0;
    Vec3 half_cm = bounds_half_size(held->bounds), eye_cm = pawn_camera(&state->pawn).position_cm;
    array_for_each (actor, &state->scene->actors) {
        if ((actor->flags & (ACTOR_DYNAMIC | ACTOR_LIGHTWEIGHT)) != ACTOR_DYNAMIC || actor == held)
            continue;
        double over_cm = actor->bounds.max.z + half_cm.z + LIFT_GAP_CM - eye_cm.z;
        if (over_cm < LIFT_MAX_FRACTION * hold_cm &&
            horizontal_distance(nearest_in(actor->bounds, eye_cm), eye_cm) <
                hold_cm + vec3_length(vec3_flat(half_cm)) + LIFT_EARLY_CM)
            rise_cm = greater(rise_cm, over_cm);
    }
    return atan2_deg(rise_cm, sqrt(hold_cm * hold_cm - rise_cm * rise_cm));
}

bool carrying_lift_to_turn(const NavState *state, const Actor *held, bool may_lower, Facing *facing)
{
    const PawnState *pawn = &state->pawn;
    if (may_lower &&
        fabs(wrap_180_deg(facing->yaw_deg - pawn->yaw_deg)) < CARRYING_LOW_TURN_MAX_DEG)
        return false;
    facing->pitch_deg = greater(facing->pitch_deg, clearing_pitch_deg(state, held));
    bool is_low = wrap_180_deg(pawn->pitch_deg) < facing->pitch_deg - CARRYING_LOW_TURN_MAX_DEG;
    if (is_low)
        facing->yaw_deg = pawn->yaw_deg;
    return is_low;
}

static bool is_fixed(void *scene, ActorId id)
{
    return !(scene_actor(scene, id)->flags & ACTOR_DYNAMIC);
}

typedef struct Swing {
    const NavState *state;
    const Actor *held;
    Vec3 walk_cm; // that the pawn is about to make
    bool pushes_doors;
} Swing;

static bool is_clear(const Swing *swing, Vec3 from_cm, Vec3 line_cm)
{
    const Scene *scene = swing->state->scene;
    return vec3_length(line_cm) == 0 ||
           scene_raycast_among(scene, (Ray){from_cm, vec3_unit(line_cm), vec3_length(line_cm)},
                               ACTOR_BLOCKS_PAWNS, swing->pushes_doors ? is_fixed : NULL,
                               (void *)scene)
                   .actor == ACTOR_NONE;
}

// Whether the body can get there, fits, and can follow the pawn's walk.
static bool has_room(const Swing *swing, Facing facing)
{
    Vec3 eye_cm = pawn_camera(&swing->state->pawn).position_cm;
    Vec3 body_cm = bounds_centre(swing->held->bounds);
    double hold_cm = grab_distance_cm(swing->held);
    double aside_deg = atan2_deg(hold_cm - GRAB_GAP_CM, hold_cm);
    for (int side = -1; side <= 1; side++) {
        Vec3 line_cm = vec3_scale(
            basis_from_view(facing.pitch_deg, facing.yaw_deg + side * aside_deg).forward, hold_cm);
        Vec3 end_cm = vec3_add(eye_cm, line_cm);
        if (!is_clear(swing, eye_cm, line_cm) ||
            !is_clear(swing, body_cm, vec3_sub(end_cm, body_cm)) ||
            !is_clear(swing, end_cm, swing->walk_cm))
            return false;
    }
    return true;
}

SwingRoom carrying_limit_swing(const NavState *state, const Actor *held, Vec3 move, bool is_placing,
                               Facing *facing)
{
    double yaw_deg = state->pawn.yaw_deg, turn_deg = wrap_180_deg(facing->yaw_deg - yaw_deg);
    double step_deg = turn_deg < 0 ? -SWING_STEP_DEG : SWING_STEP_DEG;
    bool is_narrow = fabs(turn_deg) < SWING_WIDE_DEG;
    if (is_narrow && is_placing)
        return SWING_FREE;
    Swing swing = {state, held, vec3_scale(vec3_unit(move), SWING_AHEAD_CM), is_narrow};
    Facing tried = {facing->pitch_deg, yaw_deg};
    if (has_room(&swing, tried)) {
        int steps = 0;
        for (; steps < SWING_STEPS_ON_MAX; steps++) {
            tried.yaw_deg += step_deg;
            if (steps * SWING_STEP_DEG >= fabs(turn_deg))
                return SWING_FREE;
            if (!has_room(&swing, tried))
                break;
        }
        if (steps == SWING_STEPS_ON_MAX)
            return SWING_FREE;
        facing->yaw_deg = yaw_deg + steps * step_deg;
        return fabs(turn_deg) > DRAG_DEG ? SWING_HELD_BACK : SWING_FREE;
    }
    // The nearest direction with room, to either side.
    for (int n = 2; n <= 2 * SWING_STEPS_BACK_MAX + 1; n++) {
        int steps = n % 2 ? -(n / 2) : n / 2;
        tried.yaw_deg = yaw_deg + steps * step_deg;
        if (has_room(&swing, tried)) {
            facing->yaw_deg = tried.yaw_deg;
            return fabs(turn_deg) > DRAG_DEG ? SWING_CATCHING : SWING_FREE;
        }
    }
    return SWING_FREE;
}

bool carrying_is_caught(const Scene *scene, const PawnState *pawn, const Actor *held)
{
    Vec3 eye_cm = pawn_camera(pawn).position_cm;
    Vec3 line_cm = vec3_sub(bounds_centre(held->bounds), eye_cm);
    Vec3 forward = basis_from_view(pawn->pitch_deg, pawn->yaw_deg).forward;
    Ray ray = {eye_cm, vec3_unit(line_cm), vec3_length(line_cm)};
    return vec3_distance(line_cm, vec3_scale(forward, grab_distance_cm(held))) > CAUGHT_CM &&
           scene_raycast_among(scene, ray, ACTOR_BLOCKS_PAWNS, is_fixed, (void *)scene).actor !=
               ACTOR_NONE;
}
