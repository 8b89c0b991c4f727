// Sensitivity, dead zone and inversion of the mouse and the sticks.
#pragma once

#include "client/play/controls.h"
#include "client/play/input_event.h"

#define INPUT_SETTINGS_DEFAULT \
    ((InputSettings){.sensitivity = 1, .stick_sensitivity = 1, .dead_zone = 0.15})

typedef struct InputSettings {
    double sensitivity;       // 1 turns 0.1 degrees for each count of the mouse
    double stick_sensitivity; // 1 turns 180 degrees a second at full tilt
    double dead_zone;         // the fraction of a stick's travel that counts as rest; below 1
    bool invert;              // up and down
} InputSettings;

typedef struct Tilt {
    double right, down;
} Tilt;

// Zero within the dead zone. From there its length grows evenly to 1, and its direction is kept.
Tilt input_settings_tilt(const InputSettings *input_settings, const InputEvent *stick);

LookDelta input_settings_mouse_turn(const InputSettings *input_settings, const InputEvent *motion);
LookDelta input_settings_stick_turn(const InputSettings *input_settings, Tilt tilt,
                                    double duration_s);

// Gives W, A, S or D to the controls. Returns whether the event was a press or release of one.
bool input_settings_walk(Controls *controls, const InputEvent *input_event);

// Holds the directions whose keys are down, without a tap.
void input_settings_hold_walk(Controls *controls, const bool is_down[BUTTON_COUNT]);

// The key or mouse button that the scenario chose, or BUTTON_NONE if this build does not know it.
Button input_settings_key_of(const ButtonDef *declared);
// A bit for each of the scenario's buttons whose key or gamepad button is down.
uint32_t input_settings_buttons(const ButtonSet *declared, const bool is_down[BUTTON_COUNT]);
