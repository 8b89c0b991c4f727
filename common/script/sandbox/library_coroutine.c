#include <lualib.h>

#include "common/script/sandbox/library.h"
#include "common/script/sandbox/limits.h"

// It covers the instructions that a short coroutine runs before its first hook.
#define CREATE_COST 100
// Lua 5.4.4 does not count the C stack across coroutines that close each other.
#define CLOSING_DEPTH_MAX 4

// Passes the top `count` values in, and pushes what comes out. Returns how many values that is, or
// -1 for an error.
static int exchange(lua_State *lua, lua_State *thread, int count)
{
    if (!lua_checkstack(thread, count))
        luaL_error(lua, "too many arguments for a coroutine");
    lua_xmove(lua, thread, count);
    bool has_failed = sandbox_run_thread(lua, thread, count, &count) > LUA_YIELD;
    count = has_failed ? 1 : count;
    luaL_checkstack(lua, count + 1, "too many results from a coroutine");
    lua_xmove(thread, lua, count);
    sandbox_charge(lua, count);
    return has_failed ? -1 : count;
}

static lua_State *check_thread(lua_State *lua)
{
    luaL_argexpected(lua, lua_isthread(lua, 1), 1, "coroutine");
    return lua_tothread(lua, 1);
}

static int resume(lua_State *lua)
{
    int count = exchange(lua, check_thread(lua), lua_gettop(lua) - 1);
    lua_pushboolean(lua, count >= 0);
    lua_replace(lua, 1);
    return lua_gettop(lua);
}

// Runs its pending __close handlers. Pushes the error and returns false if it has one.
static bool close_thread(lua_State *lua, lua_State *thread)
{
    Sandbox *sandbox = sandbox_of(lua);
    if (limits_has_ended(thread)) {
        lua_pushliteral(lua, "the coroutine was stopped at a limit");
        return false;
    }
    if (sandbox->closing_depth == CLOSING_DEPTH_MAX)
        luaL_error(lua, "too many coroutines are closing each other");
    lua_State *outer = sandbox->running;
    sandbox->running = thread;
    sandbox->closing_depth++;
    bool is_clean = lua_resetthread(thread) == LUA_OK;
    sandbox->closing_depth--;
    sandbox->running = outer;
    lua_xmove(thread, lua, !is_clean);
    sandbox_charge(lua, 0);
    return is_clean;
}

static int close_coroutine(lua_State *lua)
{
    lua_State *thread = check_thread(lua);
    lua_Debug frame;
    if (lua_status(thread) == LUA_OK && lua_getstack(thread, 0, &frame))
        return luaL_error(lua, "cannot close a %s coroutine", thread == lua ? "running" : "normal");
    lua_settop(lua, 1);
    lua_pushboolean(lua, close_thread(lua, thread));
    lua_replace(lua, 1);
    return lua_gettop(lua);
}

static int resume_wrapped(lua_State *lua)
{
    lua_State *thread = lua_tothread(lua, lua_upvalueindex(1));
    sandbox_charge(lua, lua_gettop(lua));
    int count = exchange(lua, thread, lua_gettop(lua));
    if (count >= 0)
        return count;
    if (lua_status(thread) > LUA_YIELD)
        close_thread(lua, thread);
    return lua_error(lua);
}

static int wrap(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    lua_State *thread = lua_newthread(lua);
    lua_pushvalue(lua, 1);
    lua_xmove(lua, thread, 1);
    lua_pushcclosure(lua, resume_wrapped, 1);
    return 1;
}

static Builtin builtins[] = {
    {"close", close_coroutine, .cost = 20},
    {"create", .cost = CREATE_COST},
    {"isyieldable"},
    {"resume", resume},
    {"running"},
    {"status"},
    {"wrap", wrap, .cost = CREATE_COST},
    {"yield"},
    {0},
};

const Library LIBRARY_COROUTINE = {LUA_COLIBNAME, luaopen_coroutine, builtins};
