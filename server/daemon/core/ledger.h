// Turns what happens in a world into rows of `events`.
#pragma once

#include "common/sim/world.h"
#include "common/store/rows.h"

// Appends the shot's three events: fire, shot, and then hit or miss.
void ledger_add_note(RowBatch *rows, const World *world, PawnId pawn, const Note *note);
void ledger_add_shot(RowBatch *rows, const Scene *scene, const Shot *shot);
