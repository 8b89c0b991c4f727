// One frame of input: the only way to move a pawn.
#pragma once

#include <stdbool.h>

#define ACTION_MOVE_MAX 1.0
#define ACTION_LOOK_MAX 72.0

typedef struct Action {
    float move_right, move_forward;
    float look_yaw, look_pitch;
    bool jump, fire;
} Action;

// Makes an action from numbers given from outside, in the order of the fields above. They are
// clamped and rounded, so that what is stored is exactly what is applied. Returns false if one is
// NaN or infinite.
bool action_from_numbers(const double axes[4], bool jump, bool fire, Action *action);
