// What the commands that print invites share.
#pragma once

#include "client/cli/daemon_link.h"

// Warns if the running daemon lets people in without one.
void invite_warn_if_unused(const DaemonLink *daemon);

// If standard output is a file, only its owner may then read it.
void invite_make_output_private(void);
