#include "client/play/input_settings.h"

#include "common/base/maths.h"
#include "common/base/text.h"

#define MOUSE_DEG_PER_COUNT 0.1
#define STICK_DEG_PER_S 180.0

static const Button WALK_KEYS[DIRECTION_COUNT] = {
    [DIRECTION_FORWARD] = BUTTON_W,
    [DIRECTION_BACK] = BUTTON_S,
    [DIRECTION_LEFT] = BUTTON_A,
    [DIRECTION_RIGHT] = BUTTON_D,
};

static double length_of(double right, double down)
{
    return sqrt(right * right + down * down);
}

Tilt input_settings_tilt(const InputSettings *input_settings, const InputEvent *stick)
{
    double length = length_of(stick->right, stick->down);
    if (length <= input_settings->dead_zone)
        return (Tilt){0};
    double factor =
        (lesser(length, 1) - input_settings->dead_zone) / (1 - input_settings->dead_zone) / length;
    return (Tilt){stick->right * factor, stick->down * factor};
}

static LookDelta turn_by(const InputSettings *input_settings, double right, double down,
                         double deg_per_unit)
{
    return (LookDelta){right * deg_per_unit,
                       (input_settings->invert ? -down : down) * deg_per_unit};
}

LookDelta input_settings_mouse_turn(const InputSettings *input_settings, const InputEvent *motion)
{
    return turn_by(input_settings, motion->right, motion->down,
                   input_settings->sensitivity * MOUSE_DEG_PER_COUNT);
}

// The speed grows with the square of the tilt, which leaves most of the travel for aiming.
LookDelta input_settings_stick_turn(const InputSettings *input_settings, Tilt tilt,
                                    double duration_s)
{
    double full_deg = input_settings->stick_sensitivity * STICK_DEG_PER_S * duration_s;
    return turn_by(input_settings, tilt.right, tilt.down,
                   full_deg * length_of(tilt.right, tilt.down));
}

bool input_settings_walk(Controls *controls, const InputEvent *input_event)
{
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
        if (input_event->button == WALK_KEYS[direction] &&
            input_event->kind != INPUT_EVENT_REPEAT) {
            controls_set_key(controls, direction, input_event->kind == INPUT_EVENT_PRESS);
            return true;
        }
    return false;
}

void input_settings_hold_walk(Controls *controls, const bool is_down[BUTTON_COUNT])
{
    for (Direction direction = 0; direction < DIRECTION_COUNT; direction++)
        controls->held[direction] = is_down[WALK_KEYS[direction]];
}

Button input_settings_key_of(const ButtonDef *declared)
{
    for (Button button = BUTTON_A; button <= BUTTON_9; button++)
        if (text_equal(declared->key, (char[]){button_character(button), '\0'}))
            return button;
    if (text_equal(declared->key, "Shift"))
        return BUTTON_SHIFT;
    return text_equal(declared->key, "MouseRight") ? BUTTON_MOUSE_RIGHT : BUTTON_NONE;
}

uint32_t input_settings_buttons(const ButtonSet *declared, const bool is_down[BUTTON_COUNT])
{
    uint32_t mask = 0;
    for (int i = 0; i < declared->count; i++) {
        int on_pad = BUTTON_PAD_WEST + i;
        if (is_down[input_settings_key_of(&declared->items[i])] ||
            (on_pad < BUTTON_COUNT && is_down[on_pad]))
            mask |= UINT32_C(1) << i;
    }
    return mask;
}
