// The events that travel inside a lockstep seat's steps, as the JSON objects that Dataset gives.
// Each is kept until the client has acted on its frame, so that a lost connection loses none.
#pragma once

#include "proto/messages/task_messages.h"
#include "server/core/seat.h"

// Beyond this the oldest are dropped. Only a client that has stopped acting leaves so many unseen.
#define STEP_EVENTS_MAX_BYTES (4 * 1024 * 1024)

// A zeroed one is empty.
typedef struct StepEvents {
    Array(StepEvent) unseen;
    size_t bytes;
    RowBatch script_rows; // of the step under way
} StepEvents;

void step_events_add_script_event(StepEvents *events, const Seat *seat, const ScriptEvent *event);
// Lists the latest frame's events, and forgets those up to the world frame that the client has
// seen.
void step_events_finish_frame(StepEvents *events, const Seat *seat, int32_t seen_world_frame);
void step_events_free(StepEvents *events);
