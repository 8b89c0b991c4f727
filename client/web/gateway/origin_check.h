// Host and Origin checks, against DNS rebinding and cross-site WebSockets. It does no I/O.
#pragma once

#include "proto/control/player_url.h"

// Each is empty if its header is absent.
typedef struct RequestHeaders {
    char host[WEB_URL_SIZE];
    char origin[WEB_URL_SIZE];
    bool is_forwarded; // a proxy has added its headers
    bool wants_socket;
} RequestHeaders;

// Returns NULL, or why the gateway at that URL refuses the request.
const char *origin_check(const WebUrl *url, const RequestHeaders *headers);
