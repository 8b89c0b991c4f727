// Times round trips to the server for two seconds, to tell whether a link is good enough to play.
#pragma once

#include "client/lib/simtrace.h"

#define LINK_CHECK_PROBES 60

typedef struct LinkCheck {
    int64_t started_ns, updated_ns;
    int32_t first_number; // of its probes
    int sent;
    int64_t sent_ns[LINK_CHECK_PROBES];
    int answered;
    int round_trips_ms[LINK_CHECK_PROBES];

    // Once it is over.
    int ping_ms;      // the median
    int late_percent; // of the probes: so much slower than the fastest that an action would be late
    bool is_poor;
} LinkCheck;

LinkCheck link_check_start(SimtraceClient *client);

// Call it for each display frame, after polling. Returns false once the check is over.
bool link_check_update(LinkCheck *check, SimtraceClient *client);
