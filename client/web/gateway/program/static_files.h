// The gateway's answers over HTTP: the page's files, which are built into the program.
#pragma once

#include <libwebsockets.h>

#include "client/web/gateway/origin_check.h"
#include "common/base/array.h"
#include "proto/control/player_url.h"

// The store's invite links that lack the ?study mark. The page asks whether there are any.
typedef struct UnmarkedLinks {
    const char *store;
    bool exist; // as web_url_has_unmarked_invites last said
} UnmarkedLinks;

// Whether the build had the tools to make the WebAssembly player.
bool static_files_has_player(void);

RequestHeaders static_files_read_headers(struct lws *socket);

// Returns NULL, or why the request is refused.
const char *static_files_check(struct lws *socket, const WebUrl *url, bool wants_socket);

// Sends the headers, and sets the body that is to follow. These three return false if the
// connection must be closed.
bool static_files_answer(struct lws *socket, const WebUrl *url, UnmarkedLinks *links,
                         const char *path, Span *body);
// Sends some of the body, and leaves the rest.
bool static_files_send(struct lws *socket, Span *body);
// Sends a whole answer in plain text.
bool static_files_refuse(struct lws *socket, const WebUrl *url, unsigned status, const char *why);
