// Decides when each match steps: realtime ones on the 30 Hz tick, and lockstep ones in turn, as
// soon as their actions have arrived.
#pragma once

#include "server/core/match.h"
#include "server/core/tick_clock.h"

// Set the first two members of a zeroed one.
typedef struct Scheduler {
    MatchSet *matches;
    size_t listener_prefetch_bytes; // how much of a seat's first listener a step reads
    TickClock tick_clock;
} Scheduler;

// Steps every realtime world, with or without its actions.
void scheduler_tick(Scheduler *scheduler, int64_t now_ns);

// Gives each awake match a turn, until none is left or the time is up.
void scheduler_run_turns(Scheduler *scheduler, int64_t until_ns);
