// A seat's input buffer: the actions that have arrived for its coming frames. Every action, whether
// from a person, a bot or a recording, reaches its world through one of these.
#pragma once

#include <stdint.h>

#include "common/model/action.h"
#include "proto/wire/limits.h"

// A zeroed one waits for frame 0.
typedef struct InputQueue {
    int32_t next_frame;
    uint64_t present;       // bit N: the action for next_frame + N is here
    int32_t arrived_frames; // one past the newest frame whose action has come, in time or not
    Input last;
    int32_t missed; // frames in a row
    Input inputs[ACTION_WINDOW];
} InputQueue;

// The first action for a frame stands, and one outside the window is ignored.
void input_queue_put(InputQueue *queue, int32_t frame, const Input *input);

// How many frames in a row, from the next one on, have their action.
int input_queue_ready(const InputQueue *queue);

// Takes the next frame's action. If it is missing, makes one up and returns false.
bool input_queue_take(InputQueue *queue, Input *input);
