// Finds the match for a client's `join`: a world of its own, a shared one by name, or an open one
// with the same scenario, parameters, pace and size.
#pragma once

#include "proto/messages/messages.h"
#include "server/core/admission.h"
#include "server/core/seat.h"

// `join` has been admitted. Its setup becomes that of the match, whose seed is its first seat's.
Seat *matchmaking_seat(const Admission *admission, Join *join, const char *client_name,
                       Refusal *refusal);

// Gives a person who names a match, but no world, the world of the latest match of that name. So
// the match after it is of the same kind, whoever comes first.
void matchmaking_recall_world(const MatchSet *matches, Join *join);
