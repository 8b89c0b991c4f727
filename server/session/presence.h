// Decides whether a client was still there when its episode ended. A world can run to its end on
// filled frames long before a dead client's connection times out, and such an episode is
// `incomplete`.
#pragma once

#include "server/session/seat_session.h"

// Call as the ticket's seat leaves its match. If the client gave no action for the last frame, the
// episode's status waits until the client has acknowledged the end, or has resumed.
void presence_check(SeatSession *session);

// Sets the status of each such episode whose client has answered, or has run out of time.
void presence_update(Server *server);
