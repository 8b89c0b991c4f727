// Cache prefetching for the tick. Thousands of realtime worlds do not fit in the processor's cache,
// and a step follows a dozen pointers, each a cache miss. It changes no result.
#pragma once

#include "server/core/match.h"

// Call before ticking the match. It is for those that follow it in the realtime list.
// `listener_bytes` is how much to prefetch of each seat's first listener.
void prefetch_next_ticks(const Match *match, size_t listener_bytes);
