#include "common/script/sandbox/sandbox.h"

#include <lualib.h>

#include "common/base/random.h"
#include "common/base/text.h"

struct Sandbox {
    lua_State *lua;
    void *owner;
    const luaL_Reg *makers;
    Random random;
    int64_t budget;
};

static Sandbox *sandbox_of(lua_State *lua)
{
    return *(Sandbox **)lua_getextraspace(lua);
}

void sandbox_charge(lua_State *lua, int64_t instructions)
{
    if ((sandbox_of(lua)->budget -= instructions) < 0)
        luaL_error(lua, "the script ran too long");
}

static void count(lua_State *lua, lua_Debug *frame)
{
    (void)frame;
    sandbox_charge(lua, 100);
}

Sandbox *sandbox_create(int64_t seed)
{
    Sandbox *sandbox = memory_new(1, sizeof *sandbox);
    *sandbox = (Sandbox){.lua = luaL_newstate(),
                         .random = random_seeded((uint64_t)seed, 0),
                         .budget = SANDBOX_BUILD_BUDGET};
    *(Sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    lua_sethook(sandbox->lua, count, LUA_MASKCOUNT, 100);
    return sandbox;
}

void sandbox_destroy(Sandbox *sandbox)
{
    if (sandbox)
        lua_close(sandbox->lua);
    free(sandbox);
}
lua_State *sandbox_state(const Sandbox *sandbox)
{
    return sandbox->lua;
}
void sandbox_set_owner(Sandbox *sandbox, void *owner)
{
    sandbox->owner = owner;
}
void *sandbox_owner(lua_State *lua)
{
    return sandbox_of(lua)->owner;
}
void sandbox_set_globals(Sandbox *sandbox, const luaL_Reg *makers)
{
    sandbox->makers = makers;
}

static int draw(lua_State *lua)
{
    Random *random = &sandbox_of(lua)->random;
    int given = lua_gettop(lua);
    if (given == 0) {
        lua_pushnumber(lua, random_between(random, 0, 1));
        return 1;
    }
    lua_Integer low = given > 1 ? luaL_checkinteger(lua, 1) : 1,
                high = luaL_checkinteger(lua, given);
    luaL_argcheck(lua, low <= high, given, "interval is empty");
    lua_pushinteger(lua, low + (lua_Integer)(random_next(random) % (uint64_t)(high - low + 1)));
    return 1;
}

void sandbox_push_environment(lua_State *lua)
{
    static const luaL_Reg LIBRARIES[] = {{"math", luaopen_math},
                                         {"string", luaopen_string},
                                         {"table", luaopen_table},
                                         {"utf8", luaopen_utf8},
                                         {"coroutine", luaopen_coroutine}};
    lua_newtable(lua);
    lua_rawseti(lua, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
    lua_pushcfunction(lua, luaopen_base);
    lua_call(lua, 0, 1);
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++) {
        lua_pushcfunction(lua, LIBRARIES[i].func);
        lua_call(lua, 0, 1);
        if (i == 0) {
            lua_pushcfunction(lua, draw);
            lua_setfield(lua, -2, "random");
        }
        lua_setfield(lua, -2, LIBRARIES[i].name);
    }
    for (const luaL_Reg *maker = sandbox_of(lua)->makers; maker && maker->name; maker++) {
        lua_pushcfunction(lua, maker->func);
        lua_pushvalue(lua, -2);
        lua_call(lua, 1, 1);
        lua_setfield(lua, -2, maker->name);
    }
}

static bool fail(lua_State *lua, Error *error)
{
    error_set(error, ERROR_INPUT, "%s", lua_isstring(lua, -1) ? lua_tostring(lua, -1) : "error");
    lua_pop(lua, 1);
    return false;
}

static bool compile(lua_State *lua, const char *path, Span source, Error *error)
{
    char name[512];
    TEXT_FORMAT(name, "@%s", path);
    return luaL_loadbufferx(lua, (const char *)source.data, source.size, name, "t") == LUA_OK ||
           fail(lua, error);
}

bool sandbox_load(lua_State *lua, const Asset *source, const char *path, int environment,
                  Error *error)
{
    environment = lua_absindex(lua, environment);
    if (!compile(lua, path, bytes_span(&source->bytes), error))
        return false;
    lua_pushvalue(lua, environment);
    lua_setupvalue(lua, -2, 1);
    return true;
}

bool sandbox_check_syntax(const char *path, Span source, Error *error)
{
    lua_State *lua = luaL_newstate();
    bool ok = compile(lua, path, source, error);
    lua_close(lua);
    return ok;
}

bool sandbox_call(lua_State *lua, int argument_count, int result_count, Error *error)
{
    return lua_pcall(lua, argument_count, result_count, 0) == LUA_OK || fail(lua, error);
}

SandboxResumed sandbox_resume(lua_State *lua, lua_State *thread, int argument_count,
                              int *result_count, Error *error)
{
    int status = lua_resume(thread, lua, argument_count, result_count);
    if (status == LUA_OK || status == LUA_YIELD)
        return status == LUA_OK ? SANDBOX_RETURNED : SANDBOX_YIELDED;
    fail(thread, error);
    return SANDBOX_FAILED;
}

void sandbox_set_budget(Sandbox *sandbox, int64_t instructions)
{
    sandbox->budget = instructions;
}
int64_t sandbox_budget_left(const Sandbox *sandbox)
{
    return MAX(sandbox->budget, 0);
}
bool sandbox_is_exhausted(const Sandbox *sandbox)
{
    return sandbox->budget < 0;
}
size_t sandbox_memory_bytes(const Sandbox *sandbox)
{
    return (size_t)lua_gc(sandbox->lua, LUA_GCCOUNT) * 1024;
}

bool sandbox_is_over_memory(Sandbox *sandbox)
{
    if (sandbox_memory_bytes(sandbox) > SANDBOX_SOFT_MEMORY_BYTES)
        lua_gc(sandbox->lua, LUA_GCCOLLECT);
    return sandbox_memory_bytes(sandbox) > SANDBOX_SOFT_MEMORY_BYTES;
}

lua_Integer sandbox_length(lua_State *lua, int index)
{
    return (lua_Integer)lua_rawlen(lua, index);
}

lua_Integer sandbox_push_keys(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    lua_Integer found = 0;
    lua_newtable(lua);
    for (lua_pushnil(lua); lua_next(lua, index);) {
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, -3, ++found);
    }
    return found;
}

void sandbox_set_order(lua_State *lua, int index, uint32_t order)
{
    (void)lua, (void)index, (void)order;
}
const char *sandbox_to_text(lua_State *lua, int index, size_t *length)
{
    return luaL_tolstring(lua, index, length);
}
