// Answers a join with `find_layout`, which takes no seat. It asks for the lowest seed that builds
// the same layout as its own seed, so that a client can tell a course's split before playing it.
#pragma once

#include "proto/messages/messages.h"
#include "server/session/connection.h"

// Whether the scan that the answer needs is finished. If not, it is started.
bool layout_query_is_ready(const ServerIo *io, const Scenario *scenario, const char *params);

void layout_query_answer(const Admission *admission, Connection *connection, Join *join);
