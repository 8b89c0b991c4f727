// Input events, independent of the window system.
#pragma once

#include <stdbool.h>

// A letter names the key that is in its place on a US keyboard, whatever the layout.
typedef enum Button {
    BUTTON_NONE,
    BUTTON_A,
    BUTTON_B,
    BUTTON_C,
    BUTTON_D,
    BUTTON_E,
    BUTTON_F,
    BUTTON_G,
    BUTTON_H,
    BUTTON_I,
    BUTTON_J,
    BUTTON_K,
    BUTTON_L,
    BUTTON_M,
    BUTTON_N,
    BUTTON_O,
    BUTTON_P,
    BUTTON_Q,
    BUTTON_R,
    BUTTON_S,
    BUTTON_T,
    BUTTON_U,
    BUTTON_V,
    BUTTON_W,
    BUTTON_X,
    BUTTON_Y,
    BUTTON_Z,
    BUTTON_0,
    BUTTON_1,
    BUTTON_2,
    BUTTON_3,
    BUTTON_4,
    BUTTON_5,
    BUTTON_6,
    BUTTON_7,
    BUTTON_8,
    BUTTON_9,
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
    BUTTON_MOUSE_RIGHT,
    BUTTON_PAD_SOUTH,
    BUTTON_PAD_NORTH,
    BUTTON_PAD_TRIGGER, // the right one
    // A scenario's buttons take these, in the order in which it declares them.
    BUTTON_PAD_WEST,
    BUTTON_PAD_EAST,
    BUTTON_PAD_LEFT_SHOULDER,
    BUTTON_PAD_RIGHT_SHOULDER,
    BUTTON_PAD_UP,
    BUTTON_PAD_DOWN,
    BUTTON_PAD_LEFT,
    BUTTON_PAD_RIGHT,
    BUTTON_PAD_LEFT_STICK,
    BUTTON_PAD_RIGHT_STICK,
    BUTTON_COUNT,
} Button;

// The letter or digit on the key, or 0.
static inline char button_character(Button button)
{
    if (button >= BUTTON_A && button <= BUTTON_Z)
        return (char)('A' + (button - BUTTON_A));
    return (char)(button >= BUTTON_0 && button <= BUTTON_9 ? '0' + (button - BUTTON_0) : 0);
}

typedef enum InputEventKind {
    INPUT_EVENT_PRESS,
    INPUT_EVENT_REPEAT, // of a key that is held, perhaps since before the game had the focus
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
