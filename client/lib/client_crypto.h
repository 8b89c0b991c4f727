// A client's side of the encryption, for one connection after another. It does no I/O.
#pragma once

#include "proto/crypto/handshake.h"
#include "proto/crypto/invite.h"

typedef struct ClientCrypto ClientCrypto;

// Copies the invite's keys.
ClientCrypto *client_crypto_create(const Invite *invite, Error *error);
void client_crypto_destroy(ClientCrypto *crypto);

// Begins a handshake, and returns its first message, which is valid until the next call.
Span client_crypto_write_init(ClientCrypto *crypto);

// Completes the handshake and returns NULL, or returns the problem, worded to follow "the server at
// HOST:PORT". The text is never the server's, because it is not authenticated.
const char *client_crypto_read_response(ClientCrypto *crypto, Span packet);

// Whether the latest response was a rate limit.
bool client_crypto_was_rate_limited(const ClientCrypto *crypto);

bool client_crypto_is_established(const ClientCrypto *crypto);

// Forgets the connection's keys.
void client_crypto_reset(ClientCrypto *crypto);

// Encrypts. Fails before the handshake is complete. The result is valid until the next call.
bool client_crypto_seal(ClientCrypto *crypto, const Packet *packet, Packet *sealed);

// Decrypts, once the handshake is complete. The message is valid until the next call.
DecryptResult client_crypto_open(ClientCrypto *crypto, Span packet, Span *message);
