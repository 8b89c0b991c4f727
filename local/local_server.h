// A server without a store, in its one client's process. It is the daemon's core behind a Transport
// that passes packets through memory, so a step needs no system call. It has no thread: it runs
// only while the client services it, and so suits lockstep seats alone.
#pragma once

#include "client/lib/transport.h"

typedef struct LocalServerOptions {
    const char *scenario; // a shipped one's name, or "" for `file` or the default
    const char *file;     // a Lua file's absolute path, used if no scenario has that name, or ""
    const char *params;   // that a file is checked with
} LocalServerOptions;

// The scenario becomes the server's default. Destroying the transport stops the server. Any one
// thread at a time may use it.
Transport *local_server_create(const LocalServerOptions *options, Error *error);
