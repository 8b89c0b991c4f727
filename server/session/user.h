// An invited person, as the core knows them once the daemon has made sure who they are.
#pragma once

#include "server/session/connection.h"

// It must outlive the server, whose tickets remember it.
struct User {
    char name[NAME_SIZE]; // replaces the client's own, unless it is empty
    bool may_watch;
    bool is_participant; // so the invite is good for their study, and for nothing else
    int max_seats;
    int seats; // playing now, whether or not their client is away
    int connections;
};

// Call it before the connection's first packet.
void user_take_connection(User *user, Connection *connection);

// Both take NULL, which stands for anyone on a server without invites.
int user_max_seats(const Server *server, const User *user);
bool user_has_room(const User *user, Refusal *refusal);

// Saves their running episodes as `manual_abort`, and hangs up on each of their connections.
void user_kick(Server *server, const User *user);
