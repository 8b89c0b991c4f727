// The eviction policy for unauthenticated peers, when there are too many. Refusing new ones would
// let whoever came first lock everyone out, so the newest are kept, and each address gets one slot
// before any gets another.
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct PendingPeer {
    void *peer;
    uint32_t host;
    int64_t since_ns;
    size_t rank; // for this module's own use
} PendingPeer;

// Moves those who may stay to the front, and returns how many they are.
size_t pending_peers_choose(PendingPeer *pending_peers, size_t count);
