#include "client/play/hands.h"

#include "common/base/maths.h"

#define MOUSE_DEG_PER_COUNT 0.1
#define STICK_DEG_PER_S 180.0

static double length_of(double right, double down)
{
    return sqrt(right * right + down * down);
}

Tilt hands_tilt(const Hands *hands, const Gesture *stick)
{
    double length = length_of(stick->right, stick->down);
    if (length <= hands->dead_zone)
        return (Tilt){0};
    double factor = (lesser(length, 1) - hands->dead_zone) / (1 - hands->dead_zone) / length;
    return (Tilt){stick->right * factor, stick->down * factor};
}

static Turn turn_by(const Hands *hands, double right, double down, double deg_per_unit)
{
    return (Turn){right * deg_per_unit, (hands->invert ? -down : down) * deg_per_unit};
}

Turn hands_mouse_turn(const Hands *hands, const Gesture *motion)
{
    return turn_by(hands, motion->right, motion->down, hands->sensitivity * MOUSE_DEG_PER_COUNT);
}

// The speed grows with the square of the tilt, which leaves most of the travel for aiming.
Turn hands_stick_turn(const Hands *hands, Tilt tilt, double duration_s)
{
    double full_deg = hands->stick_sensitivity * STICK_DEG_PER_S * duration_s;
    return turn_by(hands, tilt.right, tilt.down, full_deg * length_of(tilt.right, tilt.down));
}

bool hands_walk(Controls *controls, const Gesture *gesture)
{
    static const Button KEYS[DIRECTION_COUNT] = {
        [DIRECTION_FORWARD] = BUTTON_W,
        [DIRECTION_BACK] = BUTTON_S,
        [DIRECTION_LEFT] = BUTTON_A,
        [DIRECTION_RIGHT] = BUTTON_D,
    };
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
        if (gesture->button == KEYS[direction] && gesture->kind != GESTURE_REPEAT) {
            controls_set_key(controls, direction, gesture->kind == GESTURE_PRESS);
            return true;
        }
    return false;
}
