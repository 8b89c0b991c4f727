// One frame of input: the only way to move a pawn.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define ACTION_MOVE_MAX 1.0
#define ACTION_LOOK_MAX 72.0
#define LOOK_DEG_PER_UNIT 2.5

typedef struct Action {
    float move_right, move_forward;
    float look_yaw, look_pitch;
    bool jump, fire;
} Action;

// An action, and what its player knew when they chose it.
typedef struct Input {
    Action action;
    int32_t seen_world_frame; // the newest that they had seen; -1 for the starting state
} Input;

// Makes an action from numbers given from outside, in the order of the fields above. They are
// clamped and rounded, so that what is stored is exactly what is applied. Returns false if one is
// NaN or infinite.
bool action_from_numbers(const double axes[4], bool jump, bool fire, Action *action);
