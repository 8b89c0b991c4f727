// The rows that belong to a match and not to one episode: actors' changes, influences, and in a
// shared world every pawn's actions. Each batch of each episode carries all of them that are not
// yet known to be stored. So a stored episode can be drawn and replayed whatever becomes of the
// others.
#pragma once

#include "server/core/world_runner.h"

typedef struct MatchLog {
    const WorldRunner *world_runner;
    RowBatch unconfirmed;
    size_t influences_taken;
    bool actors_have_changed; // since the latest step
} MatchLog;

// Listens to the world runner's world, and so must not move. Free it after the world.
void match_log_open(MatchLog *match_log, const WorldRunner *world_runner);
void match_log_free(MatchLog *match_log);

// Call after each step. `inputs` is by PawnId.
void match_log_add_step(MatchLog *match_log, const Input *inputs);

// Replaces the match's rows in the batch. Returns the newest frame that they cover.
int32_t match_log_copy(const MatchLog *match_log, RowBatch *batch);

// A batch that covered that frame has been stored.
void match_log_confirm(MatchLog *match_log, int32_t world_frame);
