#include "client/play/window/devices.h"

// Hysteresis, so that a noisy trigger fires once.
#define TRIGGER_PRESS 0.5
#define TRIGGER_RELEASE 0.3

static const SDL_Scancode SCANCODES[BUTTON_COUNT] = {
    [BUTTON_COMMA] = SDL_SCANCODE_COMMA,   [BUTTON_PERIOD] = SDL_SCANCODE_PERIOD,
    [BUTTON_SPACE] = SDL_SCANCODE_SPACE,   [BUTTON_SHIFT] = SDL_SCANCODE_LSHIFT,
    [BUTTON_ESCAPE] = SDL_SCANCODE_ESCAPE, [BUTTON_LEFT] = SDL_SCANCODE_LEFT,
    [BUTTON_RIGHT] = SDL_SCANCODE_RIGHT,   [BUTTON_UP] = SDL_SCANCODE_UP,
    [BUTTON_DOWN] = SDL_SCANCODE_DOWN,     [BUTTON_HOME] = SDL_SCANCODE_HOME,
    [BUTTON_END] = SDL_SCANCODE_END,       [BUTTON_F11] = SDL_SCANCODE_F11,
    [BUTTON_TAB] = SDL_SCANCODE_TAB,
};

static const Button PAD_BUTTONS[SDL_CONTROLLER_BUTTON_MAX] = {
    [SDL_CONTROLLER_BUTTON_A] = BUTTON_PAD_SOUTH,
    [SDL_CONTROLLER_BUTTON_Y] = BUTTON_PAD_NORTH,
    [SDL_CONTROLLER_BUTTON_X] = BUTTON_PAD_WEST,
    [SDL_CONTROLLER_BUTTON_B] = BUTTON_PAD_EAST,
    [SDL_CONTROLLER_BUTTON_LEFTSHOULDER] = BUTTON_PAD_LEFT_SHOULDER,
    [SDL_CONTROLLER_BUTTON_RIGHTSHOULDER] = BUTTON_PAD_RIGHT_SHOULDER,
    [SDL_CONTROLLER_BUTTON_DPAD_UP] = BUTTON_PAD_UP,
    [SDL_CONTROLLER_BUTTON_DPAD_DOWN] = BUTTON_PAD_DOWN,
    [SDL_CONTROLLER_BUTTON_DPAD_LEFT] = BUTTON_PAD_LEFT,
    [SDL_CONTROLLER_BUTTON_DPAD_RIGHT] = BUTTON_PAD_RIGHT,
    [SDL_CONTROLLER_BUTTON_LEFTSTICK] = BUTTON_PAD_LEFT_STICK,
    [SDL_CONTROLLER_BUTTON_RIGHTSTICK] = BUTTON_PAD_RIGHT_STICK,
};

static SDL_Scancode scancode_of(Button button)
{
    char name[] = {button_character(button), '\0'};
    return name[0] ? SDL_GetScancodeFromName(name) : SCANCODES[button];
}

void devices_label_keys(Devices *devices, Screen *screen)
{
    for (Button button = 0; button < BUTTON_COUNT; button++) {
        SDL_Keycode code = SDL_GetKeyFromScancode(scancode_of(button));
        // The font has only ASCII.
        if (code > ' ' && code <= '~') {
            devices->letters[button][0] = (char)SDL_toupper(code);
            screen->key_labels[button] = devices->letters[button];
        }
    }
}

static InputEvent change_of(Button button, bool is_down)
{
    return (InputEvent){is_down ? INPUT_EVENT_PRESS : INPUT_EVENT_RELEASE, button};
}

static bool from_key(const SDL_KeyboardEvent *event, InputEvent *input_event)
{
    // Someone who has put Esc on the Caps Lock key expects it there.
    SDL_Scancode place =
        event->keysym.sym == SDLK_ESCAPE ? SDL_SCANCODE_ESCAPE : event->keysym.scancode;
    if (place == SDL_SCANCODE_RSHIFT)
        place = SDL_SCANCODE_LSHIFT;
    Button button = BUTTON_NONE;
    while (button < BUTTON_COUNT && scancode_of(button) != place)
        button++;
    *input_event =
        event->repeat ? (InputEvent){INPUT_EVENT_REPEAT, button} : change_of(button, event->state);
    return button != BUTTON_NONE && button != BUTTON_COUNT;
}

static bool from_axis(Devices *devices, const SDL_ControllerAxisEvent *event,
                      InputEvent *input_event)
{
    if (event->axis >= SDL_CONTROLLER_AXIS_MAX || event->axis == SDL_CONTROLLER_AXIS_TRIGGERLEFT)
        return false;
    double *axes = devices->axes;
    axes[event->axis] = MAX((double)event->value / SDL_JOYSTICK_AXIS_MAX, -1);
    if (event->axis == SDL_CONTROLLER_AXIS_TRIGGERRIGHT) {
        bool was_down = devices->is_trigger_down;
        devices->is_trigger_down = axes[event->axis] > (was_down ? TRIGGER_RELEASE : TRIGGER_PRESS);
        *input_event = change_of(BUTTON_PAD_TRIGGER, devices->is_trigger_down);
        return devices->is_trigger_down != was_down;
    }
    bool is_left = event->axis <= SDL_CONTROLLER_AXIS_LEFTY;
    const double *stick = &axes[is_left ? SDL_CONTROLLER_AXIS_LEFTX : SDL_CONTROLLER_AXIS_RIGHTX];
    *input_event = (InputEvent){is_left ? INPUT_EVENT_MOVE_STICK : INPUT_EVENT_LOOK_STICK,
                                .right = stick[0], .down = stick[1]};
    return true;
}

static bool from_pad_button(const SDL_ControllerButtonEvent *event, InputEvent *input_event)
{
    Button button =
        event->button < SDL_CONTROLLER_BUTTON_MAX ? PAD_BUTTONS[event->button] : BUTTON_NONE;
    *input_event = change_of(button, event->state);
    return button != BUTTON_NONE;
}

bool devices_translate(Devices *devices, const SDL_Event *event, InputEvent *input_event)
{
    switch (event->type) {
    case SDL_KEYDOWN:
    case SDL_KEYUP:
        return from_key(&event->key, input_event);
    case SDL_MOUSEMOTION:
        *input_event = (InputEvent){INPUT_EVENT_MOTION, BUTTON_NONE,     event->motion.xrel,
                                    event->motion.yrel, event->motion.x, event->motion.y};
        return true;
    case SDL_MOUSEBUTTONDOWN:
    case SDL_MOUSEBUTTONUP:
        *input_event =
            change_of(event->button.button == SDL_BUTTON_LEFT ? BUTTON_MOUSE : BUTTON_MOUSE_RIGHT,
                      event->button.state);
        input_event->x = event->button.x;
        input_event->y = event->button.y;
        return event->button.button == SDL_BUTTON_LEFT || event->button.button == SDL_BUTTON_RIGHT;
    case SDL_CONTROLLERAXISMOTION:
        return from_axis(devices, &event->caxis, input_event);
    case SDL_CONTROLLERBUTTONDOWN:
    case SDL_CONTROLLERBUTTONUP:
        return from_pad_button(&event->cbutton, input_event);
    case SDL_CONTROLLERDEVICEADDED:
        SDL_GameControllerOpen(event->cdevice.which);
        return false;
    case SDL_CONTROLLERDEVICEREMOVED:
        // SDL has already reported its sticks as centred and its buttons as released.
        SDL_GameControllerClose(SDL_GameControllerFromInstanceID(event->cdevice.which));
        return false;
    default:
        return false;
    }
}
