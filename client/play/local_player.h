// Drives a realtime seat for a person: sends their input on time, and gives the predicted, smoothed
// camera at any moment between frames. It is independent of the window system.
#pragma once

#include "client/play/controls.h"
#include "client/play/interpolation.h"

// The `lead` to join with. An action then has four chances to arrive. Prediction hides the delay.
#define LOCAL_PLAYER_LEAD 4

typedef struct LocalPlayer {
    SimtraceSeat *seat;
    Controls controls; // for the window to feed
    bool is_playing;   // it has sent an action, so the world's clock has started

    PawnState previous, latest; // predicted: before and after the latest action
    Camera error;               // what is left to fade of the server's corrections
    int64_t updated_ns, acted_ns;

    // In a shared world, the other pawns are drawn from a little in the past.
    SnapshotBuffer snapshots;
    const Scene *past; // the interpolated scene
} LocalPlayer;

// Call once the seat has its first state. Keys that were held stay held.
void local_player_start(LocalPlayer *local_player, SimtraceSeat *seat);
void local_player_free(LocalPlayer *local_player);

// Call before each display frame, after simtrace_poll has given all its events, and follow it with
// simtrace_flush. It sends the actions that are due. The world stands still until the first call.
void local_player_update(LocalPlayer *local_player);

// Where to draw from. The view includes the turn that is in no action yet, so the mouse has no lag.
Camera local_player_camera(const LocalPlayer *local_player);
// What to draw: the seat's scene, with its moving actors as they are at the camera's moment, the
// other pawns a little in the past, and no body of its own. It lasts until the next call or
// simtrace_poll.
const Scene *local_player_scene(const LocalPlayer *local_player);
