// The globals that a host adds to the sandbox's. Each function makes the value of its name.
#pragma once

#include "common/script/runtime/runtime.h"

extern const luaL_Reg SCRIPT_GLOBALS[];
