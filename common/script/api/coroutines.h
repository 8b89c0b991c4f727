// Coroutines that wait for frames, simulated time or a condition. They wake in the order started.
#pragma once

#include "common/script/runtime/runtime.h"

#define HOST_COROUTINES_MAX 4096

// StartCoroutine and StopCoroutine.
int coroutine_start(lua_State *lua);
int coroutine_stop(lua_State *lua);

// Once a frame.
void coroutines_wake(ScriptHost *host);
