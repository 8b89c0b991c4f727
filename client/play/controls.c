#include "client/play/controls.h"

#include <string.h>

#include "common/base/maths.h"
#include "common/model/action.h"

// Less than this is what rounding to float32 has left over.
#define TURN_NEGLIGIBLE_DEG 1e-4

void controls_set_key(Controls *controls, Direction direction, bool is_down)
{
    controls->tapped[direction] |= is_down && !controls->held[direction];
    controls->held[direction] = is_down;
}

void controls_set_stick(Controls *controls, double right, double forward)
{
    controls->stick_right = right;
    controls->stick_forward = forward;
}

void controls_turn(Controls *controls, double right_deg, double down_deg)
{
    controls->turns[controls->clicks].right_deg += right_deg;
    controls->turns[controls->clicks].down_deg += down_deg;
}

void controls_jump(Controls *controls)
{
    controls->jumps += controls->jumps < CONTROLS_PRESSES_MAX;
}

void controls_fire(Controls *controls)
{
    if (controls->clicks == CONTROLS_PRESSES_MAX)
        return;
    controls->click_frames[controls->clicks] = controls->shown_frame;
    controls->turns[++controls->clicks] = (LookDelta){0};
}

void controls_set_buttons(Controls *controls, uint32_t held)
{
    for (int i = 0; i < BUTTONS_MAX; i++)
        if ((held & ~controls->buttons_held) >> i & 1)
            controls->button_presses[i] += controls->button_presses[i] < CONTROLS_PRESSES_MAX;
    controls->buttons_held = held;
}

void controls_release(Controls *controls)
{
    controls->buttons_held = 0;
    memset(controls->held, 0, sizeof controls->held);
    controls_set_stick(controls, 0, 0);
}

void controls_clear_pending(Controls *controls)
{
    memset(controls->tapped, 0, sizeof controls->tapped);
    memset(controls->button_presses, 0, sizeof controls->button_presses);
    controls->jumps = controls->clicks = 0;
    controls->turns[0] = (LookDelta){0};
}

static SimtraceAction move_of(const Controls *controls, const bool keys[DIRECTION_COUNT])
{
    double right = controls->stick_right + keys[DIRECTION_RIGHT] - keys[DIRECTION_LEFT];
    double forward = controls->stick_forward + keys[DIRECTION_FORWARD] - keys[DIRECTION_BACK];
    return (SimtraceAction){(float)clamp(right, -1, 1), (float)clamp(forward, -1, 1)};
}

SimtraceAction controls_held(const Controls *controls)
{
    return move_of(controls, controls->held);
}

uint32_t controls_held_buttons(const Controls *controls)
{
    return controls->buttons_held & controls->buttons_sent;
}

static bool is_negligible(double angle_deg)
{
    return fabs(angle_deg) < TURN_NEGLIGIBLE_DEG;
}

static bool is_aimed_at_next_click(const Controls *controls)
{
    return controls->clicks > 0 && is_negligible(controls->turns[0].right_deg) &&
           is_negligible(controls->turns[0].down_deg);
}

static void forget_click(Controls *controls)
{
    memmove(controls->turns, controls->turns + 1, (size_t)controls->clicks-- * sizeof(LookDelta));
    memmove(controls->click_frames, controls->click_frames + 1,
            (size_t)controls->clicks * sizeof *controls->click_frames);
}

// Takes as much as one action can hold.
static float take_look(double *angle_deg)
{
    if (is_negligible(*angle_deg))
        return 0;
    float look = (float)clamp(*angle_deg / LOOK_DEG_PER_UNIT, -ACTION_LOOK_MAX, ACTION_LOOK_MAX);
    *angle_deg -= look * LOOK_DEG_PER_UNIT;
    return look;
}

uint32_t controls_next_buttons(Controls *controls)
{
    uint32_t down = 0;
    for (int i = 0; i < BUTTONS_MAX; i++) {
        uint32_t bit = UINT32_C(1) << i;
        if (controls->button_presses[i] == 0) {
            down |= controls->buttons_held & bit;
        } else if (!(controls->buttons_sent & bit)) {
            down |= bit;
            controls->button_presses[i]--;
        }
    }
    return controls->buttons_sent = down;
}

SimtraceAction controls_next_action(Controls *controls)
{
    bool keys[DIRECTION_COUNT];
    for (int i = 0; i < DIRECTION_COUNT; i++) {
        keys[i] = controls->held[i] || controls->tapped[i];
        controls->tapped[i] = false;
    }
    SimtraceAction action = move_of(controls, keys);
    action.jump = controls->jumps > 0;
    controls->jumps -= action.jump;
    action.fire = is_aimed_at_next_click(controls);
    if (action.fire)
        forget_click(controls);
    action.look_yaw = take_look(&controls->turns[0].right_deg);
    action.look_pitch = take_look(&controls->turns[0].down_deg);
    return action;
}

LookDelta controls_pending_turn(const Controls *controls)
{
    LookDelta sum = {0};
    for (int i = 0; i <= controls->clicks; i++) {
        sum.right_deg += controls->turns[i].right_deg;
        sum.down_deg += controls->turns[i].down_deg;
    }
    return sum;
}

bool controls_are_drained(const Controls *controls)
{
    for (int i = 0; i < DIRECTION_COUNT; i++)
        if (controls->tapped[i])
            return false;
    for (int i = 0; i < BUTTONS_MAX; i++)
        if (controls->button_presses[i] > 0)
            return false;
    return controls->jumps == 0 && controls->clicks == 0 &&
           is_negligible(controls->turns[0].right_deg) &&
           is_negligible(controls->turns[0].down_deg);
}
