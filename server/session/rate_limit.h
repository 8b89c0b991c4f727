// How much one connection may ask of the server. Its rations grow with the seats that it holds and
// the frames that it plays, so a client that is playing never runs out, however fast it plays.
#pragma once

#include "common/base/token_bucket.h"
#include "server/session/server.h"

typedef struct Connection Connection;

typedef enum RequestKind {
    REQUEST_KIND_MESSAGE,
    REQUEST_KIND_RESUME,
    REQUEST_KIND_FOLLOW,
    REQUEST_KIND_FETCH,
    REQUEST_KIND_HURRY, // a world that is built out of turn
    REQUEST_KIND_COUNT,
} RequestKind;

// A zeroed one is unused.
typedef struct RateLimits {
    TokenBucket allowances[REQUEST_KIND_COUNT];
    size_t chunks_offered;
} RateLimits;

// If one is false, the client must be dismissed with the fault.
bool rate_limit_take(Connection *connection, RequestKind request_kind, Refusal *fault);
bool rate_limit_take_message(Connection *connection, size_t size, Refusal *fault);

// For each frame of the connection's that is played, and each episode that it starts.
void rate_limit_add_credit(RateLimits *rate_limits);
