// Input events, independent of the window system.
#pragma once

#include <stdbool.h>

// A letter names the key that is in its place on a US keyboard, whatever the layout.
typedef enum Button {
    BUTTON_NONE,
    BUTTON_W,
    BUTTON_A,
    BUTTON_S,
    BUTTON_D,
    BUTTON_Q,
    BUTTON_E,
    BUTTON_R,
    BUTTON_F,
    BUTTON_H,
    BUTTON_I,
    BUTTON_N,
    BUTTON_P,
    BUTTON_V,
    BUTTON_COMMA,
    BUTTON_PERIOD,
    BUTTON_SPACE,
    BUTTON_SHIFT,
    BUTTON_ESCAPE,
    BUTTON_LEFT,
    BUTTON_RIGHT,
    BUTTON_UP,
    BUTTON_DOWN,
    BUTTON_HOME,
    BUTTON_END,
    BUTTON_F11,
    BUTTON_TAB,
    BUTTON_MOUSE, // the left button
    BUTTON_PAD_SOUTH,
    BUTTON_PAD_NORTH,
    BUTTON_PAD_TRIGGER, // the right one
    BUTTON_COUNT,
} Button;

typedef enum InputEventKind {
    INPUT_EVENT_PRESS,
    INPUT_EVENT_REPEAT, // of a key that is held
    INPUT_EVENT_RELEASE,
    INPUT_EVENT_MOTION,     // the mouse moved by `right` and `down`, in its own counts
    INPUT_EVENT_MOVE_STICK, // it now stands at `right` and `down`, each from -1 to 1
    INPUT_EVENT_LOOK_STICK,
    INPUT_EVENT_FOCUS_LOST,
    INPUT_EVENT_CLOSE,
} InputEventKind;

typedef struct InputEvent {
    InputEventKind kind;
    Button button;
    double right, down;
    int x, y; // the pointer, in the screen's pixels
} InputEvent;
