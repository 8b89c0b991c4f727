// How a person likes the mouse and the sticks to respond.
#pragma once

#include "client/play/controls.h"
#include "client/play/gesture.h"

#define HANDS_DEFAULT ((Hands){.sensitivity = 1, .stick_sensitivity = 1, .dead_zone = 0.15})

typedef struct Hands {
    double sensitivity;       // 1 turns 0.1 degrees for each count of the mouse
    double stick_sensitivity; // 1 turns 180 degrees a second at full tilt
    double dead_zone;         // the share of a stick's travel that counts as rest; below 1
    bool invert;              // up and down
} Hands;

typedef struct Tilt {
    double right, down;
} Tilt;

// Zero within the dead zone. From there its length grows evenly to 1, and its direction is kept.
Tilt hands_tilt(const Hands *hands, const Gesture *stick);

Turn hands_mouse_turn(const Hands *hands, const Gesture *motion);
Turn hands_stick_turn(const Hands *hands, Tilt tilt, double duration_s);

// Gives W, A, S or D to the controls. Returns whether the gesture was a press or release of one.
bool hands_walk(Controls *controls, const Gesture *gesture);
