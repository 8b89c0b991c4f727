// The daemon's control socket, in the store's folder. Each request and each reply is one JSON
// object on one line. docs/reference/protocol.md lists them.
#pragma once

#include <jansson.h>

#include "common/base/array.h"
#include "common/base/error.h"

#define CONTROL_LINE_MAX_BYTES (16 * 1024 * 1024)
// Jansson takes up to 200 bytes for a value, so its commas and opening brackets are counted first.
#define CONTROL_LINE_VALUES_MAX (1024 * 1024)
// Unanswered requests on one connection.
#define CONTROL_PENDING_MAX 256

// Both return a socket, or -1 with the cause in errno. Only its owner may use a listening one,
// which replaces any that a crash left.
int control_listen(const char *store);
int control_connect(const char *store);

void control_put(Bytes *out, const json_t *object);

// Takes the first whole line out of `received`. Returns NULL if there is none yet, with
// `error->kind` at ERROR_NONE unless the line is too large or not a JSON object.
json_t *control_take(Bytes *received, Error *error);
