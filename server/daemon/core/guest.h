// An invited person, as the core knows them once the daemon has made sure who they are.
#pragma once

#include "server/daemon/core/connection.h"

// It must outlive the server, whose tickets remember it.
struct Guest {
    char name[NAME_SIZE]; // replaces the client's own, unless it is empty
    bool may_watch;
    bool is_participant; // so the invite is good for their study, and for nothing else
    int max_seats;
    int seats; // playing now, whether or not their client is away
    int connections;
};

// Call it before the connection's first packet.
void guest_take_connection(Guest *guest, Connection *connection);

// Both take NULL, which stands for anyone on a server without invites.
int guest_max_seats(const Server *server, const Guest *guest);
bool guest_has_room(const Guest *guest, Refusal *refusal);

// Saves their running episodes as `manual_abort`, and hangs up on each of their connections.
void guest_expel(Server *server, const Guest *guest);
