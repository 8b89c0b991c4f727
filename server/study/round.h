// Starts a study's rounds, and judges whether each attempt counts.
#pragma once

#include "server/study/participant.h"

// Seats the participant in their next round, whatever world the join asks for, or refuses.
void round_join(Connection *connection, Join *join);
