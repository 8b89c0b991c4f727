// Accepts commands on the store's control socket, and carries their replies.
#pragma once

#include <jansson.h>

#include "common/base/delegate.h"
#include "common/base/error.h"
#include "common/base/list.h"
#include "server/net/buffered_pipe.h"

typedef struct ControlClient ControlClient;

// Must be answered exactly once, now or later, which frees it.
typedef struct Request {
    Link link; // for whoever keeps it waiting
    ControlClient *client;
    json_t *body;
} Request;

DECLARE_DELEGATE(RequestDelegate, request_delegate, Request)

typedef struct ControlSocket {
    uv_pipe_t listener;
    const char *store;
    bool listening;
    List clients;
    RequestDelegate on_request;
} ControlSocket;

// Borrows `store`, whose lock the caller holds. Bind `on_request` afterwards.
bool control_socket_listen(ControlSocket *control, uv_loop_t *loop, const char *store,
                           Error *error);

// Instead of listening: standard input, a socket, is the only client.
bool control_socket_adopt_input(ControlSocket *control, uv_loop_t *loop, Error *error);

void control_socket_stop_listening(ControlSocket *control, bool remove_file);

void control_socket_close_clients(ControlSocket *control);

// Takes over `reply`, an object.
void request_reply(Request *request, json_t *reply);
void request_fail(Request *request, const Error *error);
