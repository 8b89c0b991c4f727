// A Lua 5.4 that reaches nothing outside itself, cannot run or grow without end, and gives the same
// results in every process and on every processor. docs/reference/lua-sandbox.md lists what it
// changes.
//
// C code keeps it so by using sandbox_call, sandbox_resume, sandbox_length, sandbox_push_keys and
// sandbox_to_text in place of lua_pcall, lua_resume, lua_rawlen, lua_next and luaL_tolstring, and
// by charging for its own work. Outside a call or a resume, no limit raises an error.
#pragma once

#include <lauxlib.h>
#include <lua.h>

#include "common/base/error.h"
#include "common/model/versions.h"
#include "common/scene/asset.h"

// In instructions, of 5 to 10 ns each.
#define SANDBOX_FRAME_BUDGET 300000
#define SANDBOX_BUILD_BUDGET 20000000
// How the message for an overrun ends.
#define SANDBOX_BUDGET_ADVICE ". End the loop, or spread the work over several frames"

#define SANDBOX_SOFT_MEMORY_BYTES ((size_t)16 * 1024 * 1024)
#define SANDBOX_HARD_MEMORY_BYTES (4 * SANDBOX_SOFT_MEMORY_BYTES)
#define SANDBOX_STRING_MAX_BYTES ((size_t)1024 * 1024)
#define SANDBOX_SOURCE_MAX_BYTES ((size_t)1024 * 1024)

typedef struct Sandbox Sandbox;

// Of the library that is loaded, which may be newer than the headers.
const char *sandbox_lua_version(void);

// It starts with SANDBOX_BUILD_BUDGET.
Sandbox *sandbox_create(int64_t seed);
// The same, for one that sandbox_save can copy. It may take more memory.
Sandbox *sandbox_create_savable(int64_t seed);
void sandbox_destroy(Sandbox *sandbox);
lua_State *sandbox_state(const Sandbox *sandbox);
// It starts with SIM_VERSION. Set an older one before loading anything.
void sandbox_set_sim_version(Sandbox *sandbox, int32_t sim_version);

// A pointer for C functions to find from any coroutine. Lua's extra space is the sandbox's own.
void sandbox_set_owner(Sandbox *sandbox, void *owner);
void *sandbox_owner(lua_State *lua);

// Saving, between calls. A copy has the whole Lua heap, with its coroutines and random numbers.

typedef struct SandboxCopy SandboxCopy;

// Returns NULL if the sandbox is not savable, or its heap has outgrown its arena.
SandboxCopy *sandbox_save(Sandbox *sandbox);
size_t sandbox_copy_bytes(const SandboxCopy *copy);
// Call it once the sandbox has been destroyed. It comes back at its old address, as it was saved.
Sandbox *sandbox_restore(const SandboxCopy *copy);
// NULL is allowed.
void sandbox_copy_free(SandboxCopy *copy);

// Environments

// Pushes a new table of globals, with libraries of its own. Leave its metatable alone.
void sandbox_push_environment(lua_State *lua);
// More globals for every environment, such as `print`. Each function is called with the environment
// when a script first uses that name, and returns the value. The list ends with a NULL name and
// outlives the sandbox.
void sandbox_set_globals(Sandbox *sandbox, const luaL_Reg *makers);

// Running. Each error reads "file:line: cause".

// Pushes the script as a function whose globals are the table at index `environment`, or nothing if
// it fails. Call it with that table as its argument, for files that start with `local _ENV = ...`.
bool sandbox_load(lua_State *lua, const Asset *source, const char *path, int environment,
                  Error *error);
bool sandbox_check_syntax(const char *path, Span source, Error *error);

// Like lua_pcall, but leaves nothing on the stack if it fails. Calls may nest.
bool sandbox_call(lua_State *lua, int argument_count, int result_count, Error *error);

typedef enum SandboxResumed {
    SANDBOX_YIELDED,
    SANDBOX_RETURNED,
    SANDBOX_FAILED,
} SandboxResumed;

// Like lua_resume, for a thread from lua_newthread: its arguments and results are on its own stack.
SandboxResumed sandbox_resume(lua_State *lua, lua_State *thread, int argument_count,
                              int *result_count, Error *error);

// Limits

// Once a limit is passed, every call and resume fails, whatever the script catches, until the next
// budget is set. Set it only between calls.
void sandbox_set_budget(Sandbox *sandbox, int64_t instructions);
int64_t sandbox_budget_left(const Sandbox *sandbox);
// Counts work done in C, and raises a Lua error if the budget does not cover it.
void sandbox_charge(lua_State *lua, int64_t instructions);
// Call it after work that a replay may skip, such as compiling or importing. Any `pow` in that
// would otherwise count as a script's `^`.
void sandbox_reset_cost(void);
// Whether a limit has been passed since the budget was set.
bool sandbox_is_exhausted(const Sandbox *sandbox);

// Garbage included. The amount can differ a little from process to process.
size_t sandbox_memory_bytes(const Sandbox *sandbox);
// Whether more than the soft limit is left after a full collection, which it runs only if needed.
bool sandbox_is_over_memory(Sandbox *sandbox);

// Values

// What `#` gives for the table at `index`, without metamethods.
lua_Integer sandbox_length(lua_State *lua, int index);
// Pushes a list of that table's keys in the order of `pairs`, and returns how many there are.
lua_Integer sandbox_push_keys(lua_State *lua, int index);
// As keys, tables, functions and userdata go by creation order. This puts the full userdata at
// `index` ahead of those, by a number that no other has.
void sandbox_set_order(lua_State *lua, int index, uint32_t order);
// Pushes and returns what `tostring` gives. `length` may be NULL.
const char *sandbox_to_text(lua_State *lua, int index, size_t *length);
