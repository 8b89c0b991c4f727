#include "client/web/player/devices.h"

#include "common/base/text.h"

// Hysteresis, so that a noisy trigger fires once.
#define TRIGGER_PRESS 0.5
#define TRIGGER_RELEASE 0.3

static const char *const KEY_CODES[BUTTON_COUNT] = {
    [BUTTON_W] = "KeyW", [BUTTON_A] = "KeyA", [BUTTON_S] = "KeyS",
    [BUTTON_D] = "KeyD", [BUTTON_R] = "KeyR", [BUTTON_SPACE] = "Space",
};

Button button_of_key(const char *code)
{
    for (Button button = 0; button < BUTTON_COUNT; button++)
        if (KEY_CODES[button] && text_equal(KEY_CODES[button], code))
            return button;
    return BUTTON_NONE;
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
    if (now.south != pad->south)
        *next++ = change_of(BUTTON_PAD_SOUTH, now.south);
    if (now.north != pad->north)
        *next++ = change_of(BUTTON_PAD_NORTH, now.north);
    *pad = now;
    return (int)(next - events);
}
