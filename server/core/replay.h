// Plays some episodes of one recorded match again, as one new match. Its other pawns follow the
// match's own record.
#pragma once

#include "server/core/admission.h"
#include "server/core/replay_verifier.h"

typedef struct Replay Replay;
DECLARE_DELEGATE(ReplayDelegate, replay_delegate, Replay)

typedef struct ReplayPart {
    char parent_id[ID_SIZE]; // for whoever loads the record
    ReplayVerifier verifier; // whose record has at least one frame
    EpisodeSetup setup;
    CameraDef camera; // zero for its parent's, or else the server's
    bool wants_images;

    Error error; // if it could not be played to its end, or saved; one that starts so is left out
    Ending ending;
    char episode_id[ID_SIZE]; // of the new episode, if it was recorded
    Replay *replay;
} ReplayPart;

// The caller owns it, fills in the first part, and leaves it alone until `on_done`.
struct Replay {
    Array(ReplayPart) parts;
    Record *match_record; // owned; NULL for inputs with no parent
    bool unrecorded;
    ReplayDelegate on_done; // which may be executed before replay_start returns

    Match *match; // NULL once it has closed
    size_t open_seats;
};

void replay_start(const Admission *admission, Replay *replay);
void replay_free(Replay *replay);
