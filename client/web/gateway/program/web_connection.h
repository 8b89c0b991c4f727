// One connection from a browser. It fetches files, or becomes a WebSocket with a bridge and a line
// to the daemon. It is a visitor until the daemon has welcomed it, and then a player.
#pragma once

#include "client/web/gateway/program/gateway.h"

typedef struct WebConnection WebConnection;

// All that is kept of a caller's address: a few bits of a salted hash, which a million share.
#define ADDRESS_GROUPS 4096
typedef uint16_t AddressGroup;

// The gateway owns the new caller.
void web_connection_open(Gateway *gateway, struct lws *socket, AddressGroup group);

// For libwebsockets.
int web_connection_on_event(struct lws *socket, enum lws_callback_reasons reason, void *user,
                            void *data, size_t size);

// Call when its line has something to read. It frees no caller.
void web_connection_service(WebConnection *connection);

// Services every line, drops the callers whose time is up, and frees those that have gone.
void callers_sweep(Gateway *gateway);

// Releases the daemon, passes on what it says, and closes every WebSocket within PARTING_TIMEOUT_S.
void callers_finish(Gateway *gateway);
// Once libwebsockets has let go of their sockets.
void callers_free(Gateway *gateway);
