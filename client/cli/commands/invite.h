// What the commands that print invites share.
#pragma once

#include "client/control/daemon_link.h"

// One request, on a link of its own. With `may_warn`, a success is followed by
// invite_warn_if_unused. Takes over the request. The caller frees the reply.
json_t *invite_ask(const char *store, json_t *request, bool may_warn, Error *error);

// The store's invites, as the `invites` command of a daemon lists them. It starts no daemon on a
// valid store, which may be a backup. The caller frees the list.
json_t *invite_list(const char *store, bool may_warn, Error *error);

// Warns if the running daemon lets people in without one.
void invite_warn_if_unused(const DaemonLink *daemon);

// If standard output is a file, only its owner may then read it.
void invite_make_output_private(void);
