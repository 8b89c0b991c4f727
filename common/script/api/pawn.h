// What a pawn offers beyond an actor.
#pragma once

#include "common/script/api/class.h"

extern const ScriptClass PAWN_CLASS;

// Raises a Lua error that names `what` unless the value is a pawn.
const Pawn *pawn_read(lua_State *lua, int index, const char *what);

// Takes the pose's location and yaw.
void pawn_teleport(ScriptHost *host, const Pawn *pawn, Pose pose);
// Queues the pawn for OnTransformChanged if it has moved or turned since the last time.
void pawn_notice_move(ScriptHost *host, const Pawn *pawn);
// Adds to this frame what scripts have asked for since the last one's Ticks.
void pawn_apply_requests(ScriptHost *host, const Pawn *pawn);
