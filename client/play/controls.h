// Accumulates input between two frames, and turns it into actions. Nothing is lost or doubled,
// however short a tap or however fast the mouse.
#pragma once

#include "client/lib/simtrace.h"
#include "common/model/buttons.h"

// Queued clicks, jumps, or presses of one button. Each takes a frame of its own, and no player
// presses this fast.
#define CONTROLS_PRESSES_MAX 16

typedef enum Direction {
    DIRECTION_FORWARD,
    DIRECTION_BACK,
    DIRECTION_LEFT,
    DIRECTION_RIGHT,
    DIRECTION_COUNT,
} Direction;

typedef struct LookDelta {
    double right_deg, down_deg;
} LookDelta;

// A zeroed one is at rest.
typedef struct Controls {
    bool held[DIRECTION_COUNT], tapped[DIRECTION_COUNT];
    double stick_right, stick_forward;
    int jumps;
    // The scenario's buttons: masks of those that are held, and that were down in the last action.
    uint32_t buttons_held, buttons_sent;
    uint8_t button_presses[BUTTONS_MAX]; // that are in no action yet
    // turns[i] was made before click i, and turns[clicks] since the last click.
    LookDelta turns[CONTROLS_PRESSES_MAX + 1];
    int clicks;
    // The world frame at which other pawns are on the screen, and what it was at each click.
    int32_t shown_frame, click_frames[CONTROLS_PRESSES_MAX];
} Controls;

void controls_set_key(Controls *controls, Direction direction, bool is_down);
// Each from -1 to 1. It adds to the keys.
void controls_set_stick(Controls *controls, double right, double forward);
void controls_turn(Controls *controls, double right_deg, double down_deg);
void controls_jump(Controls *controls);
void controls_fire(Controls *controls);
// Takes a bit for each of the scenario's buttons that is held. Each press lasts at least one frame,
// and follows a frame without it, so that Pawn:WasPressed sees every one.
void controls_set_buttons(Controls *controls, uint32_t held);

// Releases the keys, the buttons and the stick, as when the window loses the focus.
void controls_release(Controls *controls);

// Drops the taps, clicks and turns that are in no action yet. What is held stays held.
void controls_clear_pending(Controls *controls);

// The next frame's action. A shot leaves along the facing from before its frame's look, so a click
// waits one frame if the view turned before it. It then goes where the crosshair was.
SimtraceAction controls_next_action(Controls *controls);
uint32_t controls_next_buttons(Controls *controls);

// Only the movement and the buttons that are held now, which uses nothing up.
SimtraceAction controls_held(const Controls *controls);
uint32_t controls_held_buttons(const Controls *controls);

// What has been turned, but is in no action yet.
LookDelta controls_pending_turn(const Controls *controls);

// Whether every tap, click and turn is in an action.
bool controls_are_drained(const Controls *controls);
