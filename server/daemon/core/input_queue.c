#include "server/daemon/core/input_queue.h"

// Long enough to walk through a hiccup, and too short to walk off a ledge unattended.
#define REPEAT_FRAMES_MAX 6

_Static_assert(ACTION_WINDOW == 64, "`present` has a bit for each frame of the window");

void input_queue_put(InputQueue *queue, int32_t frame, const Action *action)
{
    int32_t ahead = frame - queue->next_frame;
    if (ahead >= 0 && ahead < ACTION_WINDOW && !(queue->present >> ahead & 1)) {
        queue->present |= UINT64_C(1) << ahead;
        queue->actions[frame % ACTION_WINDOW] = *action;
    }
}

int input_queue_ready(const InputQueue *queue)
{
    return queue->present == UINT64_MAX ? ACTION_WINDOW : __builtin_ctzll(~queue->present);
}

bool input_queue_take(InputQueue *queue, Action *action)
{
    bool present = queue->present & 1;
    if (present) {
        *action = queue->last = queue->actions[queue->next_frame % ACTION_WINDOW];
        queue->missed = 0;
    } else if (++queue->missed <= REPEAT_FRAMES_MAX) {
        *action = (Action){queue->last.move_right, queue->last.move_forward};
    } else {
        *action = (Action){0};
    }
    queue->present >>= 1;
    queue->next_frame++;
    return present;
}
