// The methods of Pawn that tell a player or an expert about the task.
#pragma once

#include "common/script/api/class.h"

int task_set_observation(lua_State *lua);
int task_set_instruction(lua_State *lua);
int task_set_objective(lua_State *lua);
