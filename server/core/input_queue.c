#include "server/core/input_queue.h"

#include "common/base/memory.h"

// Long enough to walk through a short loss of packets, and too short to walk off a ledge
// unattended.
#define REPEAT_FRAMES_MAX 6

_Static_assert(ACTION_WINDOW == 64, "`present` has a bit for each frame of the window");

void input_queue_put(InputQueue *queue, int32_t frame, const Input *input)
{
    int32_t ahead = frame - queue->next_frame;
    if (ahead >= ACTION_WINDOW)
        return;
    queue->arrived_frames = MAX(queue->arrived_frames, frame + 1);
    if (ahead >= 0 && !(queue->present >> ahead & 1)) {
        queue->present |= UINT64_C(1) << ahead;
        queue->inputs[frame % ACTION_WINDOW] = *input;
    }
}

int input_queue_ready(const InputQueue *queue)
{
    return queue->present == UINT64_MAX ? ACTION_WINDOW : __builtin_ctzll(~queue->present);
}

bool input_queue_take(InputQueue *queue, Input *input)
{
    bool present = queue->present & 1;
    if (present) {
        *input = queue->last = queue->inputs[queue->next_frame % ACTION_WINDOW];
        queue->missed = 0;
    } else {
        const Action *last = &queue->last.action;
        *input = (Input){.seen_world_frame = queue->last.seen_world_frame};
        // Buttons stay down, or a lost packet would turn one long press into two.
        if (++queue->missed <= REPEAT_FRAMES_MAX)
            input->action = (Action){.move_right = last->move_right,
                                     .move_forward = last->move_forward,
                                     .declared = last->declared};
    }
    queue->present >>= 1;
    queue->next_frame++;
    return present;
}
