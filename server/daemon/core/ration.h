// How much one connection may ask of the server. Its rations grow with the seats that it holds and
// the frames that it plays, so a client that is playing never runs out, however fast it plays.
#pragma once

#include "common/base/allowance.h"
#include "server/daemon/core/server.h"

typedef struct Connection Connection;

typedef enum Demand {
    DEMAND_MESSAGE,
    DEMAND_RESUME,
    DEMAND_FOLLOW,
    DEMAND_FETCH,
    DEMAND_HURRY, // a world that is built out of turn
    DEMAND_COUNT,
} Demand;

// A zeroed one is unused.
typedef struct Rations {
    Allowance allowances[DEMAND_COUNT];
    size_t chunks_offered;
} Rations;

// If one is false, the client must be dismissed with the fault.
bool ration_take(Connection *connection, Demand demand, Refusal *fault);
bool ration_take_message(Connection *connection, size_t size, Refusal *fault);

// For each frame of the connection's that is played, and each episode that it starts.
void ration_earn(Rations *rations);
