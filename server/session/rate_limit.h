// Per-connection rate limits, as token buckets. They grow with the seats that a connection holds
// and the frames that it plays, so a client that is playing never runs out, however fast it plays.
#pragma once

#include "common/base/token_bucket.h"
#include "server/core/admission.h"

typedef enum RequestKind {
    REQUEST_KIND_MESSAGE,
    REQUEST_KIND_RESUME,
    REQUEST_KIND_FOLLOW,
    REQUEST_KIND_FETCH,
    REQUEST_KIND_EXPEDITE, // a world that is built out of turn
    REQUEST_KIND_COUNT,
} RequestKind;

// A zeroed one is unused.
typedef struct RateLimits {
    TokenBucket buckets[REQUEST_KIND_COUNT];
    size_t chunks_offered;
    size_t most_sessions; // that the connection has held at once
} RateLimits;

// If it is false, the client must be kicked with the fault.
bool rate_limit_take(RateLimits *rate_limits, RequestKind request_kind, size_t amount,
                     int max_seats, int64_t now_ns, Refusal *fault);

// For each frame of the connection's that is played, and each episode that it starts.
void rate_limit_add_credit(RateLimits *rate_limits);
