// `delete` with `leftovers`: removes the rows and image folders that belong to no episode.
#pragma once

#include "server/daemon/daemon.h"

void command_delete_leftovers(Daemon *daemon, Request *request);
