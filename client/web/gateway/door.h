// Which requests the gateway answers, going by their headers. It does no I/O.
#pragma once

#include "proto/link.h"

// Each is empty if its header is absent.
typedef struct Knocker {
    char host[WEB_URL_SIZE];
    char origin[WEB_URL_SIZE];
    bool is_forwarded; // a proxy has added its headers
    bool wants_socket;
} Knocker;

// Returns NULL, or why the gateway at that URL refuses the request.
const char *door_check(const WebUrl *url, const Knocker *knocker);
