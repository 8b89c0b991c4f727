#include "client/bot/pawn_control.h"

#define TURN_FRACTION 0.3 // of what is left to turn, each frame
#define TURN_MAX_DEG 6.0

Facing facing_along(Vec3 offset)
{
    return (Facing){atan2_deg(offset.z, vec3_length(vec3_flat(offset))),
                    atan2_deg(offset.y, offset.x)};
}

void pawn_control_move(const SimtraceState *state, Vec3 move, SimtraceAction *action)
{
    Basis axes = basis_from_view(0, state->yaw_deg);
    action->move_forward = (float)vec3_dot(move, axes.forward);
    action->move_right = (float)vec3_dot(move, axes.right);
}

static float look_units(double remaining_deg)
{
    return (float)(clamp(remaining_deg * TURN_FRACTION, -TURN_MAX_DEG, TURN_MAX_DEG) /
                   PAWN_CONTROL_LOOK_DEG_PER_UNIT);
}

double pawn_control_look(const SimtraceState *state, Facing facing, SimtraceAction *action)
{
    double up_deg = wrap_180_deg(facing.pitch_deg - state->pitch_deg);
    double right_deg = wrap_180_deg(facing.yaw_deg - state->yaw_deg);
    action->look_pitch = look_units(-up_deg);
    action->look_yaw = look_units(right_deg);
    return greater(fabs(up_deg), fabs(right_deg));
}

void pawn_control_track(Facing now, Facing next, SimtraceAction *action)
{
    action->look_yaw +=
        (float)(wrap_180_deg(next.yaw_deg - now.yaw_deg) / PAWN_CONTROL_LOOK_DEG_PER_UNIT);
    action->look_pitch -=
        (float)((next.pitch_deg - now.pitch_deg) / PAWN_CONTROL_LOOK_DEG_PER_UNIT);
}
