// Tells a client about a running seat, whether it plays that seat or only follows it.
#pragma once

#include "proto/messages.h"
#include "server/daemon/core/connection.h"
#include "server/daemon/core/seat.h"

typedef struct Audience {
    Connection *connection;
    SeatNumber number;        // the client's own for the seat
    int32_t seen_world_frame; // snapshots leave out what has not changed since
    size_t assets_offered;    // of its match
} Audience;

// The seat's latest frame.
Step bulletin_step_of(const Seat *seat);

void bulletin_step(const Audience *audience, Step step, const Snapshot *snapshot, Channel channel);
// Offers the assets that its world has begun to use.
void bulletin_assets(Audience *audience, const Seat *seat);
void bulletin_latest_step(Audience *audience, const Seat *seat, Channel channel);

// The scene, and then the latest step.
void bulletin_joined(Audience *audience, const Seat *seat, const char *token);
