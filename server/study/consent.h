// Stores a participant's answer, and with an agreement their platform's id.
#pragma once

#include "server/study/participant.h"

// It is ignored once they have agreed, and from a connection that does not hold their place.
void consent_answer(Connection *connection, bool agrees);

// The id stays with the connection until they agree. It fails if another id has agreed.
bool consent_set_platform_id(Connection *connection, const char *id, Refusal *fault);
