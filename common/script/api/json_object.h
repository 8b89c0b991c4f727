// Lua tables as JSON, for the data of an event.
#pragma once

#include "common/script/runtime/json_text.h"

// The table at `index` as an object. Raises a Lua error if JSON cannot hold it.
void json_text_add_object(JsonText *json, lua_State *lua, int index);
