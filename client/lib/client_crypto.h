// A client's side of the encryption, for one connection after another. It does no I/O.
#pragma once

#include "proto/crypto/handshake.h"
#include "proto/crypto/invite.h"

typedef struct ClientCrypto ClientCrypto;

// Copies the invite's keys.
ClientCrypto *client_crypto_create(const Invite *invite, Error *error);
void client_crypto_destroy(ClientCrypto *crypto);

// Begins a handshake, and gives its first message. That lasts until the shield is next used.
Span client_crypto_write_init(ClientCrypto *crypto);

// Raises the shield and returns NULL, or returns what is wrong, worded to follow "the server at
// HOST:PORT". The words are never the server's, because it has not proved who it is.
const char *client_crypto_read_response(ClientCrypto *crypto, Span packet);

// Whether the latest answer only asked for patience.
bool client_crypto_was_put_off(const ClientCrypto *crypto);

bool client_crypto_is_up(const ClientCrypto *crypto);

// Forgets the connection's keys.
void client_crypto_reset(ClientCrypto *crypto);

// Fails while the shield is down. The result lasts until the next seal.
bool client_crypto_seal(ClientCrypto *crypto, const Packet *packet, Packet *sealed);

// Only while it is up. The message lasts until the next opening.
DecryptResult client_crypto_open(ClientCrypto *crypto, Span packet, Span *message);
