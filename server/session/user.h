// An authenticated user: the holder of an invite, with their permissions and seat quota.
#pragma once

#include "server/core/admission.h"

// It must outlive the server, whose sessions remember it.
typedef struct User {
    char name[NAME_SIZE]; // replaces the client's own, unless it is empty
    bool may_watch;
    bool is_participant; // so the invite is good for their study, and for nothing else
    int max_seats;
    int seats; // playing now, whether or not their client is away
    int connections;
} User;

// Both take NULL, which stands for anyone on a server without invites.
int user_max_seats(const ServerConfig *config, const User *user);
bool user_has_room(const User *user, Refusal *refusal);
