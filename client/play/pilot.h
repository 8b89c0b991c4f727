// Flies a realtime seat for a person: sends their controls on time, and says where their eye is at
// any moment between frames. It knows nothing of windows.
#pragma once

#include "client/play/controls.h"
#include "client/play/watch/trail.h"

// The `lead` to join with. An action then has four chances to arrive. Prediction hides the delay.
#define PILOT_LEAD 4

typedef struct Pilot {
    SimtraceSeat *seat;
    Controls controls; // for the window to feed
    bool is_playing;   // it has sent an action, so the world's clock has started

    PawnState previous, latest; // predicted: before and after the latest action
    Camera error;               // what is left to fade of the server's corrections
    int64_t updated_ns, acted_ns;

    // In a shared world, the other pawns are drawn from a little in the past.
    Trail trail;
    const Scene *past; // the moment of it that is shown
} Pilot;

// Call once the seat has its first state. Keys that were held stay held.
void pilot_start(Pilot *pilot, SimtraceSeat *seat);
void pilot_free(Pilot *pilot);

// Call before each picture, after simtrace_poll has given all its events, and follow it with
// simtrace_flush. It sends the actions that are due. The world stands still until the first call.
void pilot_update(Pilot *pilot);

// Where to draw from. The view includes the turn that is in no action yet, so the mouse has no lag.
Camera pilot_camera(const Pilot *pilot);
// What to draw: the seat's scene, with its moving actors as they are at the camera's moment, the
// other pawns a little in the past, and no body of its own. It lasts until the next call or
// simtrace_poll.
const Scene *pilot_scene(const Pilot *pilot);
