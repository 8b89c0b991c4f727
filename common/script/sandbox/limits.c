#include "common/script/sandbox/limits.h"

#include <inttypes.h>

#include "common/base/text.h"
#include "common/script/sandbox/error_location.h"
#include "common/script/sandbox/libc_interpose.h"

// A prime, so that samples do not keep falling on the same instruction of a loop.
#define HOOK_PERIOD 97

// Lua 5.4's layout on 64-bit processors, which tests/unit/test_sandbox.c pins.
#define STRING_OVERHEAD_BYTES 25
#define SHORT_STRING_MAX_BYTES 40
#define USERDATA_HEADER_BYTES(user_values) ((user_values) ? 40 + 16 * (user_values) : 32)
_Static_assert(LUA_VERSION_NUM == 504 && sizeof(void *) == 8, "the layout above");

// Endless recursion passes another limit before it fills Lua's stack.
#define RUNAWAY_DEPTH 10000

#define COPIED_BYTES_PER_INSTRUCTION 64
#define COMPARED_BYTES_PER_INSTRUCTION 16384
#define VARARGS_PER_INSTRUCTION 32

static void on_instructions(lua_State *lua, lua_Debug *frame);

// From now on every instruction fails, so catching the error gets a script nowhere.
static void pass_limit(Sandbox *sandbox, lua_State *lua, Limit limit)
{
    if (!sandbox->passed)
        sandbox->passed = limit;
    lua_sethook(lua, on_instructions, LUA_MASKCOUNT, 1);
}

void limits_watch(lua_State *lua)
{
    Sandbox *sandbox = sandbox_of(lua);
    if (sandbox->passed)
        pass_limit(sandbox, lua, sandbox->passed);
}

bool limits_has_ended(lua_State *thread)
{
    return lua_status(thread) > LUA_YIELD && lua_gethookcount(thread) == 1;
}

const Error *limits_error(lua_State *lua)
{
    Sandbox *sandbox = sandbox_of(lua);
    Error *error = &sandbox->passed_error;
    if (error->kind != ERROR_NONE)
        return error;
    char cause[160];
    lua_Debug frame;
    if (lua_getstack(lua, RUNAWAY_DEPTH, &frame))
        TEXT_COPY(cause, "stack overflow: look for a function that calls itself without end");
    else if (sandbox->passed == LIMIT_BUDGET)
        TEXT_FORMAT(cause, "ran past the budget of %" PRId64 " instructions" SANDBOX_BUDGET_ADVICE,
                    sandbox->budget);
    else if (sandbox->passed == LIMIT_MEMORY)
        TEXT_FORMAT(cause, "ran out of memory: scripts may keep %zu MiB",
                    SANDBOX_SOFT_MEMORY_BYTES >> 20);
    else
        TEXT_FORMAT(cause, "ran out of memory: a string may hold %zu MiB",
                    SANDBOX_STRING_MAX_BYTES >> 20);
    error_with_location(lua, cause, error);
    return error;
}

static void stop(lua_State *lua, Limit limit)
{
    pass_limit(sandbox_of(lua), lua, limit);
    lua_pushstring(lua, limits_error(lua)->message);
    lua_error(lua);
}

void limits_check_string(lua_State *lua, double size_bytes)
{
    if (size_bytes > SANDBOX_STRING_MAX_BYTES)
        stop(lua, LIMIT_STRING);
}

// A collection must win back a good part, or a script just below the limit would do little else.
static bool is_out_of_memory(Sandbox *sandbox, lua_State *lua)
{
    if (sandbox->memory_bytes <= SANDBOX_HARD_MEMORY_BYTES)
        return false;
    lua_gc(lua, LUA_GCCOLLECT);
    return sandbox->memory_bytes > SANDBOX_HARD_MEMORY_BYTES / 4 * 3;
}

void sandbox_charge(lua_State *lua, int64_t instructions)
{
    Sandbox *sandbox = sandbox_of(lua);
    if (!sandbox->running)
        return;
    if (sandbox->passed || instructions > sandbox->budget_left)
        stop(lua, LIMIT_BUDGET);
    sandbox->budget_left -= instructions;
    if (is_out_of_memory(sandbox, lua))
        stop(lua, LIMIT_MEMORY);
}

// One instruction can compare two long strings or copy all of `...`, and no hook sees which did.
// So all instructions cost more where that is possible.
static int64_t instruction_cost(lua_State *lua, lua_Debug *frame)
{
    int64_t cost = 1;
    while (lua_getlocal(lua, frame, -(int)cost * VARARGS_PER_INSTRUCTION)) {
        lua_pop(lua, 1);
        cost *= 2;
    }
    return cost + (int64_t)(sandbox_of(lua)->longest_string_bytes / COMPARED_BYTES_PER_INSTRUCTION);
}

static void on_instructions(lua_State *lua, lua_Debug *frame)
{
    int count = lua_gethookcount(lua);
    sandbox_charge(lua, count * instruction_cost(lua, frame) + libc_interpose_take_cost());
    if (count != HOOK_PERIOD)
        lua_sethook(lua, on_instructions, LUA_MASKCOUNT, HOOK_PERIOD);
}

void sandbox_reset_cost(void)
{
    libc_interpose_take_cost();
}

void sandbox_set_budget(Sandbox *sandbox, int64_t instructions)
{
    sandbox_reset_cost();
    sandbox->budget = sandbox->budget_left = instructions;
    sandbox->passed = LIMIT_NONE;
    sandbox->passed_error.kind = ERROR_NONE;
    lua_sethook(sandbox->lua, on_instructions, LUA_MASKCOUNT, HOOK_PERIOD);
}

int64_t sandbox_budget_left(const Sandbox *sandbox)
{
    return sandbox->passed ? 0 : MAX(sandbox->budget_left, 0);
}

bool sandbox_is_exhausted(const Sandbox *sandbox)
{
    return sandbox->passed != LIMIT_NONE;
}

size_t sandbox_memory_bytes(const Sandbox *sandbox)
{
    return sandbox->memory_bytes;
}

bool sandbox_is_over_memory(Sandbox *sandbox)
{
    if (sandbox->memory_bytes > SANDBOX_SOFT_MEMORY_BYTES)
        lua_gc(sandbox->lua, LUA_GCCOLLECT);
    return sandbox->memory_bytes > SANDBOX_SOFT_MEMORY_BYTES;
}

// Long strings are the only allocations that are charged. Whether a short string is new, and when
// a table grows, depend on the collector and on hashes, which differ from process to process.
static bool admit_long_string(Sandbox *sandbox, size_t length)
{
    if (length > SANDBOX_STRING_MAX_BYTES) {
        pass_limit(sandbox, sandbox->running, LIMIT_STRING);
        limits_error(sandbox->running);
        return false;
    }
    sandbox->longest_string_bytes = MAX(sandbox->longest_string_bytes, length);
    sandbox->budget_left -= (int64_t)(length / COPIED_BYTES_PER_INSTRUCTION);
    if (sandbox->budget_left < 0)
        pass_limit(sandbox, sandbox->running, LIMIT_BUDGET);
    return true;
}

// Each block has a word before it for the serial. For a new block, `old_size` is its Lua type.
void *limits_allocate(void *context, void *block, size_t old_size, size_t new_size)
{
    Sandbox *sandbox = context;
    uint64_t *serial = block ? (uint64_t *)block - 1 : NULL;
    bool is_long_string = !block && old_size == LUA_TSTRING &&
                          new_size > STRING_OVERHEAD_BYTES + SHORT_STRING_MAX_BYTES;
    if (is_long_string && sandbox->running &&
        !admit_long_string(sandbox, new_size - STRING_OVERHEAD_BYTES))
        return NULL;
    sandbox->memory_bytes += new_size - (block ? old_size : 0);
    if (new_size == 0) {
        pool_free(&sandbox->pool, serial, sizeof *serial + old_size);
        return NULL;
    }
    serial =
        pool_resize(&sandbox->pool, serial, sizeof *serial + old_size, sizeof *serial + new_size);
    *serial = sandbox->next_serial++;
    return serial + 1;
}

static int user_value_count(lua_State *lua, int index)
{
    int count = 0;
    for (; lua_getiuservalue(lua, index, count + 1) != LUA_TNONE; count++)
        lua_pop(lua, 1);
    lua_pop(lua, 1);
    return count;
}

static void *block_of(lua_State *lua, int index)
{
    switch (lua_type(lua, index)) {
    case LUA_TFUNCTION:
        // A C function without upvalues is a bare address.
        if (lua_iscfunction(lua, index) && !lua_upvalueid(lua, index, 1))
            return NULL;
        return (void *)lua_topointer(lua, index);
    case LUA_TTABLE:
        return (void *)lua_topointer(lua, index);
    case LUA_TTHREAD:
        return lua_getextraspace(lua_tothread(lua, index));
    case LUA_TUSERDATA: {
        int user_values = user_value_count(lua, index);
        return (char *)lua_touserdata(lua, index) - USERDATA_HEADER_BYTES(user_values);
    }
    default:
        return NULL;
    }
}

uint64_t *limits_serial(lua_State *lua, int index)
{
    uint64_t *block = block_of(lua, index);
    return block ? block - 1 : NULL;
}
