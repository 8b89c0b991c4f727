// Finds the match for a client's `join`: a world of its own, a shared one by name, or one that
// others with the same wishes are gathering in.
#pragma once

#include "proto/messages/messages.h"
#include "server/core/admission.h"
#include "server/core/seat.h"

// `join` has been admitted. Its setup becomes that of the match, whose seed is its first seat's.
Seat *matchmaking_seat(const Admission *admission, Join *join, const char *client_name,
                       Refusal *refusal);
