// Turns SDL's events from the keyboard, the mouse and gamepads into input events.
#pragma once

#include <SDL.h>

#include "client/play/screen.h"

// A zeroed one is at rest.
typedef struct Devices {
    double axes[SDL_CONTROLLER_AXIS_MAX];
    bool is_trigger_down;
    char letters[BUTTON_COUNT][2];
} Devices;

// Returns false if the event is not input. It opens each gamepad that is plugged in. The pointer's
// place is left in the window's units.
bool devices_translate(Devices *devices, const SDL_Event *event, InputEvent *input_event);

// Names the screen's keys as the keyboard's layout does. The screen borrows the names.
void devices_label_keys(Devices *devices, Screen *screen);
