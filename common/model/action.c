#include "common/model/action.h"

#include "common/base/maths.h"

static float axis_value(double value, double limit)
{
    // After rounding, because a tiny negative number rounds to -0.
    return (float)without_negative_zero((float)clamp(value, -limit, limit));
}

bool action_from_numbers(const double axes[4], bool jump, bool fire, Action *action)
{
    for (int i = 0; i < 4; i++)
        if (!isfinite(axes[i]))
            return false;
    *action = (Action){
        .move_right = axis_value(axes[0], ACTION_MOVE_MAX),
        .move_forward = axis_value(axes[1], ACTION_MOVE_MAX),
        .look_yaw = axis_value(axes[2], ACTION_LOOK_MAX),
        .look_pitch = axis_value(axes[3], ACTION_LOOK_MAX),
        .jump = jump,
        .fire = fire,
    };
    return true;
}
