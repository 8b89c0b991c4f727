// Plays recorded inputs through a seat, as a client would, and compares each frame with the record.
#pragma once

#include "common/store/reader.h"
#include "server/daemon/core/seat.h"

typedef enum Reference {
    REFERENCE_ROWS,   // every column of each frame, but for the time that it took
    REFERENCE_HASHES, // the state hash of each frame that has one
} Reference;

typedef struct Replay Replay;
DECLARE_DELEGATE(ReplayDelegate, replay_delegate, Replay)

// The caller owns it, fills in the first part, and leaves it alone until `on_done`.
struct Replay {
    FrameRows frames; // at least one
    Reference reference;
    EpisodeSetup setup;
    char parent_episode_id[ID_SIZE];
    bool wants_images, unrecorded;
    ReplayDelegate on_done;

    int32_t frames_played, frames_compared;
    int32_t first_divergent_frame; // -1 if there is none
    const char *divergent_column;
    EndReason end_reason;
    char episode_id[ID_SIZE]; // of the new episode, if it was recorded
    Error error;              // if it could not be played to its end, or saved
};

// Returns false, with the cause in `replay->error`, if the server refuses it.
bool replay_start(Server *server, Replay *replay);
