// Turns the browser's keys and gamepads into input events.
#pragma once

#include "client/play/input_event.h"

#define PAD_BUTTON_COUNT 16
#define PAD_EVENTS_MAX (3 + PAD_BUTTON_COUNT)

// A gamepad in the browser's standard layout. A zeroed one is at rest.
typedef struct Pad {
    double move_right, move_down, look_right, look_down;
    double trigger;
    unsigned buttons;     // a bit for each
    bool is_trigger_down; // kept by pad_update
} Pad;

// Takes a KeyboardEvent's `code`, which names a key's place whatever the layout. It gives
// BUTTON_NONE for a key that is left to the browser.
Button button_of_key(const char *code);

typedef struct KeyCode {
    char text[8];
} KeyCode;

// The `code` of a letter or a digit. It is empty for any other button.
KeyCode key_code_of(Button button);

// The browser reports only a pad's state. This gives the changes, and returns how many there are.
int pad_update(Pad *pad, Pad now, InputEvent events[PAD_EVENTS_MAX]);
