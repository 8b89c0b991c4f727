// Tells a client about a running seat, whether it plays that seat or only follows it.
#pragma once

#include "proto/messages/messages.h"
#include "server/core/seat.h"
#include "server/session/connection.h"
#include "server/session/step_events.h"

typedef struct Subscriber {
    Connection *connection;
    SeatNumber number;        // the client's own for the seat
    int32_t seen_world_frame; // snapshots leave out what has not changed since
    size_t assets_offered;    // of its match
    // Realtime steps of more than a datagram: the latest, and a bit for each frame back from it.
    int32_t large_step_frame;
    uint64_t large_steps;
    bool gets_objectives;     // it plays the seat, and not in a study
    const StepEvents *events; // NULL unless it has asked for them
    int32_t next_event_frame; // those of earlier frames have been sent on this connection
} Subscriber;

// The seat's latest frame.
Step seat_updates_make_step(const Seat *seat);

// Replaces the bytes with the Step.task_to_put of what has changed after `since_frame`.
Span seat_updates_make_task(Subscriber *subscriber, const Seat *seat, int32_t since_frame,
                            Bytes *bytes);

void seat_updates_step(Subscriber *subscriber, Step step, const Snapshot *snapshot,
                       Channel channel);
// Offers the assets that its world has begun to use.
void seat_updates_assets(Subscriber *subscriber, const Seat *seat);
void seat_updates_latest_step(Subscriber *subscriber, const Seat *seat, Channel channel);

// The scene, and then the latest step. `movers` is for Joined.
void seat_updates_joined(Subscriber *subscriber, const Seat *seat, const char *token, Span movers);
