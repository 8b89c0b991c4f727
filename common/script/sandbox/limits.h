// Counts instructions and memory, and stops a script that passes a limit.
#pragma once

#include "common/script/sandbox/state.h"

// Lua's allocator, with the sandbox as its context. It also gives each object a serial number.
void *limits_allocate(void *context, void *block, size_t old_size, size_t new_size);
// Of the table, closure, coroutine or full userdata at `index`. Other values have none.
uint64_t *limits_serial(lua_State *lua, int index);

// Stops the script if a string cannot be that long.
void limits_check_string(lua_State *lua, double size_bytes);
// If a limit has been passed elsewhere, stops this coroutine too at its next instruction.
void limits_watch(lua_State *lua);
// Whether a limit ended the coroutine, which leaves its hook switched off for good.
bool limits_has_ended(lua_State *thread);
// The limit that has been passed, and where. `lua` is the place if none is known yet.
const Error *limits_error(lua_State *lua);
