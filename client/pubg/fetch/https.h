// GET over HTTPS, from one site and no other.
#pragma once

#include "common/base/array.h"
#include "common/base/error.h"

#define HTTPS_REDIRECTS_MAX 5
#define HTTPS_WAITS_MAX 3
#define HTTPS_WAIT_MAX_S 120

typedef struct Site {
    const char *host;
    int port;
    const char *certificate; // if given, the only one that is trusted, and no proxy is used
} Site;

typedef struct Request {
    const Site *site;
    const char *url;
    const char *key; // a bearer token, or NULL
    size_t max_bytes;
    // The body of a 200 answer is unpacked into `body`, or if that is NULL, written to `file` as it
    // was sent.
    Bytes *body;
    int file;
} Request;

// Follows redirects, and waits as told after a 429. It fails before it connects if a URL is not
// HTTPS on the site. Any other status is no failure. No error holds the key, a URL or a body.
bool https_get(const Request *request, long *status, Error *error);
