// Serves the store browser, from a child process with a loopback port of its own. So no query or
// picture can stall the gateway's players, and a proxy in front of the gateway does not lead here.
#pragma once

#include <sys/types.h>

#include "client/web/store_browser/owner_check.h"

#define DEFAULT_BROWSE_PORT 7531
// The default port, or a free one if that is taken.
#define BROWSE_PORT_AUTOMATIC (-1)

// A zeroed one has not started.
typedef struct BrowseServer {
    pid_t process;
    char url[WEB_URL_SIZE]; // with the key
} BrowseServer;

// Call it before opening anything that the child must not inherit. The store need not exist yet.
bool browse_server_start(BrowseServer *server, const char *store, int port, Error *error);

// Leaves the URL in the store, in a file that only this user may read.
bool browse_server_publish(const BrowseServer *server, const char *store, Error *error);

void browse_server_stop(BrowseServer *server);
