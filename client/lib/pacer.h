// Clock synchronisation for a realtime seat: when to give each action so that it reaches the server
// a chosen number of frames early. It follows the server's reports, so the two clocks may drift and
// the latency may change.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "proto/wire/limits.h"

// Both times are those of frame 0. Frame n's come n thirtieths of a second later.
typedef struct Pacer {
    int32_t margin_frames, first_frame;
    bool has_started;
    int64_t due_ns;      // when the action is to be given
    int64_t deadline_ns; // the latest that is known to be in time, from the recent worst case
    int32_t played_frame, arrived_frame; // of the latest report
    int64_t given_ns[ACTION_WINDOW];
} Pacer;

// The first `lead` actions are due at once, and the clock starts with the first of them.
Pacer pacer_create(int32_t lead, int32_t first_frame);

void pacer_on_action(Pacer *pacer, int32_t frame, int64_t now_ns);

// After the world has stood still: that frame's action is due now, and reports of earlier frames no
// longer say anything about the clock.
void pacer_restart(Pacer *pacer, int32_t frame, int64_t now_ns);

// When the server played `played_frame`, the newest action that it had was `arrived_frame`'s.
void pacer_on_report(Pacer *pacer, int32_t played_frame, int32_t arrived_frame, int64_t now_ns);

// The newest frame whose action is due.
int32_t pacer_due_frame(const Pacer *pacer, int64_t now_ns);

// How much of the time from that frame's being due to the next one's has passed, from 0 to 1.
double pacer_phase(const Pacer *pacer, int32_t frame, int64_t now_ns);
