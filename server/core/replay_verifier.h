// Plays one episode's recorded inputs through a seat, as a client would, and compares the outcome
// with the record.
#pragma once

#include "server/core/seat.h"

// The owner sets `record` of a zeroed one, and must not move it once it has started.
typedef struct ReplayVerifier {
    // Its row is the parent, or has an empty id. With a parent, everything that the simulation
    // decides is compared: each frame's columns, the events, the start and the totals. Without, it
    // is the state hash of each frame that has one.
    Record *record; // owned

    int32_t frames_played, frames_compared;
    int32_t first_divergent_frame; // -1 if there is none
    const char *divergent_column;

    Seat *seat;
    DelegateHandle listening;
    World *world;
    EpisodeRow played;    // the parent, with what this run has found in place of what it says
    RowBatch played_rows; // the events of the frame under way
    TaskLog task_log;
    size_t next_event;            // in the record's window
    int button_bits[BUTTONS_MAX]; // without a parent: the world's bit for each of the inputs'
                                  // buttons
} ReplayVerifier;

// Call this first. Fails if the start of the record is damaged.
bool replay_verifier_prepare(ReplayVerifier *verifier, Error *error);
// Inputs without a parent name their buttons. This gives those the bits that the world declares.
bool replay_verifier_map_buttons(ReplayVerifier *verifier, const ButtonSet *declared, Error *error);
void replay_verifier_free(ReplayVerifier *verifier);

// Listens to the seat, and compares each frame from now on.
void replay_verifier_start(ReplayVerifier *verifier, Seat *seat);
void replay_verifier_stop(ReplayVerifier *verifier);

typedef enum FeedResult {
    FEED_QUEUED,
    FEED_WAITING, // call again on the record's `on_ready`
    FEED_ENDED,   // there is no other input, or the error of the record's window says why not
} FeedResult;

// Gives the seat its next recorded input.
FeedResult replay_verifier_feed(ReplayVerifier *verifier);

static inline const EpisodeRow *replay_verifier_parent(const ReplayVerifier *verifier)
{
    return &verifier->record->episode.row;
}

// A possible cause of a divergence. It is empty unless the parent was recorded with another Lua.
typedef struct DivergenceHint {
    char text[96];
} DivergenceHint;
DivergenceHint replay_verifier_hint(const ReplayVerifier *verifier);

// Compares what only the whole episode shows.
void replay_verifier_conclude(ReplayVerifier *verifier, const Ending *ending);
