#include "client/web/player/devices.h"

#include "common/base/text.h"

// Hysteresis, so that a noisy trigger fires once.
#define TRIGGER_PRESS 0.5
#define TRIGGER_RELEASE 0.3

// By their places in the standard layout.
static const Button PAD_BUTTONS[PAD_BUTTON_COUNT] = {
    [0] = BUTTON_PAD_SOUTH,       [1] = BUTTON_PAD_EAST,          [2] = BUTTON_PAD_WEST,
    [3] = BUTTON_PAD_NORTH,       [4] = BUTTON_PAD_LEFT_SHOULDER, [5] = BUTTON_PAD_RIGHT_SHOULDER,
    [10] = BUTTON_PAD_LEFT_STICK, [11] = BUTTON_PAD_RIGHT_STICK,  [12] = BUTTON_PAD_UP,
    [13] = BUTTON_PAD_DOWN,       [14] = BUTTON_PAD_LEFT,         [15] = BUTTON_PAD_RIGHT,
};

KeyCode key_code_of(Button button)
{
    KeyCode code = {""};
    if (button_character(button))
        TEXT_FORMAT(code.text, "%s%c", button <= BUTTON_Z ? "Key" : "Digit",
                    button_character(button));
    return code;
}

Button button_of_key(const char *code)
{
    for (Button button = BUTTON_A; button <= BUTTON_9; button++)
        if (text_equal(key_code_of(button).text, code))
            return button;
    if (text_equal(code, "ShiftLeft") || text_equal(code, "ShiftRight"))
        return BUTTON_SHIFT;
    return text_equal(code, "Space") ? BUTTON_SPACE : BUTTON_NONE;
}

static InputEvent change_of(Button button, bool is_down)
{
    return (InputEvent){is_down ? INPUT_EVENT_PRESS : INPUT_EVENT_RELEASE, button};
}

int pad_update(Pad *pad, Pad now, InputEvent events[PAD_EVENTS_MAX])
{
    InputEvent *next = events;
    now.is_trigger_down = now.trigger > (pad->is_trigger_down ? TRIGGER_RELEASE : TRIGGER_PRESS);
    if (now.move_right != pad->move_right || now.move_down != pad->move_down)
        *next++ = (InputEvent){INPUT_EVENT_MOVE_STICK, .right = now.move_right, now.move_down};
    if (now.look_right != pad->look_right || now.look_down != pad->look_down)
        *next++ = (InputEvent){INPUT_EVENT_LOOK_STICK, .right = now.look_right, now.look_down};
    if (now.is_trigger_down != pad->is_trigger_down)
        *next++ = change_of(BUTTON_PAD_TRIGGER, now.is_trigger_down);
    for (int i = 0; i < PAD_BUTTON_COUNT; i++)
        if (PAD_BUTTONS[i] && (now.buttons ^ pad->buttons) >> i & 1)
            *next++ = change_of(PAD_BUTTONS[i], now.buttons >> i & 1);
    *pad = now;
    return (int)(next - events);
}
