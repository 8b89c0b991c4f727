// A realtime seat whose player has stopped playing for a while. A solo world stands still once it
// has played the actions that were sent, and starts again as it first did, when `lead` more have
// come. A shared world goes on, and fills the seat's frames.
#pragma once

#include "common/model/rows.h"

typedef struct Seat Seat;

// A zeroed one is no pause.
typedef struct Pause {
    bool is_asked, has_begun;
    int32_t frame; // the first that the player gave no action for
    int64_t begun_ns;
    bool is_unnoted; // one has ended, and the next frame is to say so
    int64_t duration_ms;
} Pause;

// Does nothing to a lockstep seat, whose world waits in any case.
void pause_ask(Seat *seat, int32_t frame);

// Call before each tick. Begins or ends the seat's pause, and ends the episode if that has lasted
// PAUSE_MAX_S. Returns whether the world must stand still.
bool pause_update(Seat *seat);

// Call after each step. It makes the `pause` event of the first frame after one.
void pause_note(Seat *seat);

// Has the next frame repeat a recorded event, if that is a pause.
void pause_repeat(Seat *seat, const EventRow *event);
