// A slot's history: how its episode began, and each step since. It is the portable form of a saved
// state. A replay plays it as any client plays, so the server gets nothing from it but actions. The
// bots and the expert decide again as they did, and the last state's hash proves the result.
#pragma once

#include "client/batch/batch.h"

// Identifies the seat's state. It may read the scene's meshes, which last as long as the client.
int64_t history_hash(const SimtraceSeat *seat);
void history_write(const Slot *slot, const SimtraceSeat *seat, int64_t hash, Bytes *out);

// Plays what it can without waiting. After the last step it checks the state, and stops the replay.
bool replay_advance(SimtraceBatch *batch, int slot, SimtraceError *error);
// Does nothing if the slot has none.
void replay_stop(SimtraceBatch *batch, Slot *slot);
