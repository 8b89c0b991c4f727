// The groups of another user: those that the user database lists, and those that the user's running
// processes hold. A container's users are often in no database, and /proc may hide processes.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "common/base/array.h"

// A cache of one user's groups, which keeps a burst of connections from reading them for each. A
// zeroed one is empty.
typedef struct GroupCache {
    uid_t user;
    int64_t expires_ns;
    Array(gid_t) groups;
} GroupCache;

bool user_is_in_group(GroupCache *cache, uid_t user, gid_t group);

void group_cache_free(GroupCache *cache);
