// A world's parameters as its scripts see them: those that it was given, and the defaults of those
// that its scenario declares. Whoever asks for a new world has checked the given ones.
#pragma once

#include "common/script/runtime/runtime.h"

// Reads the script's global `Params`. If that has a fault, it declares nothing.
ParamDeclarations params_read_declarations(lua_State *lua, const Script *scenario,
                                           DeclarationFault *fault);

// Follows the script's declarations from here on, if it is the scenario and has any.
void params_adopt_declarations(lua_State *lua, const Script *script);

// Pushes a new table of them.
void params_push(lua_State *lua);
