// Turns what happens in a world into rows of `events`.
#pragma once

#include "common/model/rows.h"
#include "common/sim/world.h"

// Appends the shot's three events: fire, shot, and then hit or miss.
void event_rows_add_script_event(RowBatch *rows, const World *world, PawnId pawn,
                                 const ScriptEvent *note);
void event_rows_add_shot(RowBatch *rows, const Scene *scene, const Shot *shot);
