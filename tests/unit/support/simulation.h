// Several libsimtrace clients and the server's core, through 40 seconds of seeded trouble.
#pragma once

#include "tests/unit/support/fake_transport.h"

#define SIMULATED_FRAMES_MAX 256 // of an episode

// One seat: what its player did, and what it was told.
typedef struct Observations {
    SimtraceJoinOptions options;
    SimtraceSeat *seat; // until it is closed
    char episode_id[ID_SIZE];

    struct {
        bool was_given, was_heard;
        SimtraceAction action;
        uint64_t state_hash;
    } frames[SIMULATED_FRAMES_MAX];
    int32_t frames_given, frames_heard; // the latest, plus one
    bool has_state, has_ended;
    Closed closed; // its code is empty if its client gave up first
} Observations;

typedef struct SimulationTotals {
    int64_t saved, unsaved, frames, filled_frames, shared, connections;
    uint64_t digest; // of every state that was stored
} SimulationTotals;

// Fails the test if a promise is broken. Otherwise it adds to the totals.
void simulation_run(uint64_t seed, SimulationTotals *totals);

// Holds the store to a seat's testimony, at the moment that it is closed or at any later one.
void observations_check(const Observations *observations, const ServerFixture *fixture);
// How many of its frames are in the store.
int64_t observations_stored_frames(const Observations *observations, const ServerFixture *fixture);
