// Plays recorded inputs through a seat, as a client would, and compares the outcome with the
// record.
#pragma once

#include "server/daemon/core/seat.h"

typedef struct Replay Replay;
DECLARE_DELEGATE(ReplayDelegate, replay_delegate, Replay)

// The caller owns it, fills in the first part, and leaves it alone until `on_done`.
struct Replay {
    // With a parent, everything that the simulation decides is compared: each frame's columns, the
    // events, the start and the totals. Without, it is the state hash of each frame that has one.
    Episode record; // at least one frame. Its row is the parent, with an empty id if there is none.
    EpisodeSetup setup;
    bool wants_images, unrecorded;
    ReplayDelegate on_done;

    int32_t frames_played, frames_compared;
    int32_t first_divergent_frame; // -1 if there is none
    const char *divergent_column;
    EndReason end_reason;
    char episode_id[ID_SIZE]; // of the new episode, if it was recorded
    Error error;              // if it could not be played to its end, or saved

    const World *world;
    EpisodeRow played; // the parent, with what this run has found in place of what it says
    RowBatch played_rows;
};

// Returns false, with the cause in `replay->error`, if the server refuses it.
bool replay_start(Server *server, Replay *replay);

void replay_free(Replay *replay);
