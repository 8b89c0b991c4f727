// What the sandbox's own files share.
#pragma once

#include "common/base/random.h"
#include "common/script/sandbox/pool.h"
#include "common/script/sandbox/sandbox.h"

// Slots of the registry, clear of those that luaL_ref hands out.
enum {
    SLOT_ENVIRONMENT_METATABLE = -10,
    SLOT_WEAK_KEYS_METATABLE = -11,
    SLOT_LABELS = -12,
    SLOT_CURSORS = -13,
};

typedef enum Limit {
    LIMIT_NONE,
    LIMIT_BUDGET,
    LIMIT_MEMORY,
    LIMIT_STRING,
} Limit;

struct Sandbox {
    lua_State *lua;
    lua_State *running; // NULL between calls
    void *owner;
    const luaL_Reg *makers;
    Random random;
    int32_t sim_version;

    int64_t budget, budget_left;
    Limit passed;
    Error passed_error; // says where, once that is known
    size_t memory_bytes, longest_string_bytes;

    uint64_t next_serial;
    lua_Integer label_count;
    int closing_depth;

    // A SandboxCopy has the members above, and the pool's blocks.
    int references; // its owner's, until sandbox_destroy, and one for each copy
    Pool pool;
};

static inline Sandbox *sandbox_of(lua_State *lua)
{
    return *(Sandbox **)lua_getextraspace(lua);
}

// Pushes the table with weak keys in that slot, which is made on first use.
void sandbox_push_weak_table(lua_State *lua, int slot);

// Like lua_resume, under the limits.
int sandbox_run_thread(lua_State *lua, lua_State *thread, int argument_count, int *result_count);
