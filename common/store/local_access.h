// Who may record or watch through a loopback port without an invite: the server's own user, root,
// and whoever may write the store. The daemon and the gateway each apply it to their own peers.
#pragma once

#include "common/base/user_groups.h"

typedef enum LocalAccessResult {
    LOCAL_UNKNOWN_USER, // socket_owner.h could not tell
    LOCAL_REFUSED,
    LOCAL_ADMITTED,
} LocalAccessResult;

// Set the first two members of a zeroed one.
typedef struct LocalAccess {
    const char *store;     // NULL if there is none
    bool allows_all_users; // --allow-local-users
    GroupCache groups;
} LocalAccess;

// `user` is NULL if the peer's user is unknown.
LocalAccessResult local_access_check(LocalAccess *access, const uid_t *user);

void local_access_free(LocalAccess *access);
