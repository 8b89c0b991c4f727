// A client's side of the encryption, for one connection after another. It does no I/O.
#pragma once

#include "proto/handshake.h"
#include "proto/invite.h"

typedef struct Shield Shield;

// Copies the invite's keys.
Shield *shield_create(const Invite *invite, Error *error);
void shield_destroy(Shield *shield);

// Begins a handshake, and gives its first message. That lasts until the shield is next used.
Span shield_knock(Shield *shield);

// Raises the shield and returns NULL, or returns what is wrong, worded to follow "the server at
// HOST:PORT". The words are never the server's, because it has not proved who it is.
const char *shield_take_answer(Shield *shield, Span packet);

// Whether the latest answer only asked for patience.
bool shield_was_put_off(const Shield *shield);

bool shield_is_up(const Shield *shield);

// Forgets the connection's keys.
void shield_lower(Shield *shield);

// Fails while the shield is down. The result lasts until the next seal.
bool shield_seal(Shield *shield, const Packet *packet, Packet *sealed);

// Only while it is up. The message lasts until the next opening.
Opening shield_open(Shield *shield, Span packet, Span *message);
