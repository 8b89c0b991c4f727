// The rows that belong to a match and not to one episode: actors' changes, influences, and in a
// shared world every pawn's actions. Each batch of each episode carries all of them that are not
// yet known to be stored. So a stored episode can be drawn and replayed whatever becomes of the
// others.
#pragma once

#include "server/daemon/core/director.h"

typedef struct Chronicle {
    const Director *director;
    RowBatch unconfirmed;
    size_t influences_taken;
    bool actors_have_changed; // since the latest step
} Chronicle;

// Listens to the director's world, and so must not move. Free it after the world.
void chronicle_open(Chronicle *chronicle, const Director *director);
void chronicle_free(Chronicle *chronicle);

// Call after each step. `inputs` is by PawnId.
void chronicle_add_step(Chronicle *chronicle, const Input *inputs);

// Replaces the match's rows in the batch. Returns the newest frame that they cover.
int32_t chronicle_copy(const Chronicle *chronicle, RowBatch *batch);

// A batch that covered that frame has been stored.
void chronicle_confirm(Chronicle *chronicle, int32_t world_frame);
