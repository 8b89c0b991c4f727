// OnOverlap. Only scripts that define it cost anything.
#pragma once

#include "common/script/runtime/runtime.h"

// Once a frame, after the pawns have moved. Reports each overlap that has just begun.
void overlaps_report(ScriptHost *host);
// Call it whenever an actor has moved.
void overlaps_notice_move(ScriptHost *host, ActorId id);
