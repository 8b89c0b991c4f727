#include "common/script/api/coroutines.h"

#include "common/script/api/arg_check.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/scripts.h"

#define START_COST 100
#define WAIT_MAX_S 1e9
// 0.1 times 30 is a hair over 3, and must not wait 4 frames.
#define ROUNDING_FRAMES 1e-6

// A coroutine may start others, which moves them all, so these functions take its place.
static Coroutine *coroutine_at(lua_State *lua, size_t place)
{
    return &host_of(lua)->coroutines.items[place];
}

static bool refuse_yield(lua_State *thread, Error *error)
{
    lua_Debug frame;
    for (int level = 0; lua_getstack(thread, level, &frame); level++)
        if (lua_getinfo(thread, "Sl", &frame) && frame.currentline > 0)
            return error_input(error,
                               "%s:%d: coroutine.yield takes nothing, a number of seconds or a "
                               "function",
                               frame.source + 1, frame.currentline);
    return error_input(error, "a coroutine yielded a value that it cannot wait for");
}

// What it yielded is on top of the thread's stack.
static bool start_waiting(lua_State *lua, size_t place, lua_State *thread, Error *error)
{
    Coroutine *coroutine = coroutine_at(lua, place);
    int type = lua_type(thread, -1);
    double wait_s = type == LUA_TNUMBER ? lua_tonumber(thread, -1) : 0;
    if (isnan(wait_s) || (type != LUA_TNIL && type != LUA_TNUMBER && type != LUA_TFUNCTION))
        return refuse_yield(thread, error);
    double frames = ceil(clamp(wait_s, 0, WAIT_MAX_S) * FRAMES_PER_SECOND - ROUNDING_FRAMES);
    coroutine->wake_frame = host_of(lua)->world->frame + (int64_t)greater(frames, 1);
    lua_xmove(thread, lua, 1);
    if (type == LUA_TFUNCTION)
        coroutine->condition = luaL_ref(lua, LUA_REGISTRYINDEX);
    else
        lua_pop(lua, 1);
    return true;
}

static bool resume(lua_State *lua, size_t place, int argument_count, Error *error)
{
    lua_rawgeti(lua, LUA_REGISTRYINDEX, coroutine_at(lua, place)->thread);
    lua_State *thread = lua_tothread(lua, -1);
    lua_pop(lua, 1);
    int count;
    SandboxResumed resumed = sandbox_resume(lua, thread, argument_count, &count, error);
    bool ok = resumed != SANDBOX_FAILED;
    if (resumed == SANDBOX_YIELDED) {
        lua_settop(thread, lua_gettop(thread) - count + 1); // the first value, or nil
        ok = start_waiting(lua, place, thread, error);
    }
    if (!ok || resumed == SANDBOX_RETURNED)
        coroutine_at(lua, place)->owner.script = NULL;
    return ok;
}

int coroutine_start(lua_State *lua)
{
    ScriptHost *host = host_of(lua);
    value_function(lua, 1, "what StartCoroutine runs");
    sandbox_charge(lua, START_COST);
    if (host->coroutines.count >= HOST_COROUTINES_MAX)
        return luaL_error(lua, "a world may have at most %d coroutines", HOST_COROUTINES_MAX);
    int count = lua_gettop(lua);
    lua_State *thread = lua_newthread(lua);
    if (!lua_checkstack(thread, count))
        return luaL_error(lua, "too many arguments for a coroutine");
    int reference = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_xmove(lua, thread, count);
    int64_t id = ++host->coroutines_started;
    array_push(&host->coroutines, (Coroutine){script_ref(host->current), id, reference, LUA_NOREF});

    Error error = {0};
    if (!resume(lua, host->coroutines.count - 1, count - 1, &error)) {
        lua_pushstring(lua, error.message);
        return lua_error(lua);
    }
    lua_pushinteger(lua, id);
    return 1;
}

int coroutine_stop(lua_State *lua)
{
    ScriptHost *host = host_of(lua);
    lua_Integer id = luaL_checkinteger(lua, 1);
    sandbox_charge(lua, (int64_t)host->coroutines.count / 4);
    bool was_running = false;
    array_for_each (coroutine, &host->coroutines) {
        if (coroutine->id == id && coroutine->owner.script) {
            coroutine->owner.script = NULL;
            was_running = true;
        }
    }
    lua_pushboolean(lua, was_running);
    return 1;
}

static bool is_alive(const ScriptHost *host, const Coroutine *coroutine)
{
    return script_ref_is_active(host, coroutine->owner);
}

static bool is_due(ScriptHost *host, size_t place)
{
    lua_State *lua = host->lua;
    Coroutine *coroutine = coroutine_at(lua, place);
    if (!is_alive(host, coroutine) || coroutine->wake_frame > host->world->frame ||
        entity_is_waiting(host->world, coroutine->owner.script->owner))
        return false;
    if (coroutine->condition == LUA_NOREF)
        return true;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, coroutine->condition);
    if (!script_call(lua, coroutine->owner.script, 0, 1))
        return false;
    bool is_met = lua_toboolean(lua, -1);
    lua_pop(lua, 1);
    return is_met && is_alive(host, coroutine_at(lua, place));
}

static void wake(ScriptHost *host, size_t place)
{
    Coroutine *coroutine = coroutine_at(host->lua, place);
    Script *script = coroutine->owner.script;
    luaL_unref(host->lua, LUA_REGISTRYINDEX, coroutine->condition);
    coroutine->condition = LUA_NOREF;

    // Whichever script caused it, a script cannot go on with one of its coroutines cut short.
    Error error;
    ScriptSlice slice = slice_begin(host, script);
    if (!resume(host->lua, place, 0, &error)) {
        slice_is_at_fault(host->lua, &slice, &error);
        script_stop(host, script, error.message);
    }
    budget_spend(host, script, slice_end(host, &slice));
}

static void sweep(ScriptHost *host)
{
    size_t kept = 0;
    array_for_each (coroutine, &host->coroutines) {
        if (is_alive(host, coroutine)) {
            host->coroutines.items[kept++] = *coroutine;
        } else {
            luaL_unref(host->lua, LUA_REGISTRYINDEX, coroutine->thread);
            luaL_unref(host->lua, LUA_REGISTRYINDEX, coroutine->condition);
        }
    }
    host->coroutines.count = kept;
}

void coroutines_wake(ScriptHost *host)
{
    for (size_t place = 0, count = host->coroutines.count; place < count; place++)
        if (is_due(host, place))
            wake(host, place);
    sweep(host);
}
