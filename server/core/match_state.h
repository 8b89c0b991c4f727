// A copy in memory of an unrecorded lockstep match between two steps: its world, scripts and seats.
// It goes back only into the match that it came from, which lasts as long as it does.
#pragma once

#include "common/script/host_state.h"
#include "server/core/seat.h"

typedef struct SavedSeat {
    PawnId pawn;
    CameraDef camera;
    FrameRow frame;
    int32_t filled_frames;
    double total_reward;
} SavedSeat;

typedef struct MatchState {
    Match *match;
    Array(SavedSeat) seats; // by rising pawn
    size_t bytes;

    World world;
    ScriptHostState *scripts;
    InfluenceRows influences;
    bool is_halted, is_listed_as_shared;
    ScriptFailure *script_failure;
    int32_t script_failure_frame;
} MatchState;

// Returns NULL if the match is of another kind, has a seat that is ending or has an action queued,
// or has scripts that cannot be saved.
MatchState *match_state_save(Match *match);
// Destroys the match too if it has no seat and no other state.
void match_state_free(MatchState *state);

// Ends at once the match's seats that have been asked to end. Returns whether that has left none.
bool match_state_vacate(const MatchState *state);
// Into the match, which has no seats. Then restore each seat, and listen to its `on_event`.
void match_state_restore(const MatchState *state);
Seat *match_state_restore_seat(const MatchState *state, const SavedSeat *saved);
