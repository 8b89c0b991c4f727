#include <inttypes.h>
#include <lualib.h>

#include "common/base/text.h"
#include "common/script/sandbox/library.h"
#include "common/script/sandbox/source.h"

#define COMPILE_COST_PER_BYTE 10

const char *library_push_label(lua_State *lua, int index)
{
    index = lua_absindex(lua, index);
    sandbox_push_weak_table(lua, SLOT_LABELS);
    lua_pushvalue(lua, index);
    lua_rawget(lua, -2);
    lua_Integer number = lua_tointeger(lua, -1);
    if (number == 0) {
        number = ++sandbox_of(lua)->label_count;
        lua_pushvalue(lua, index);
        lua_pushinteger(lua, number);
        lua_rawset(lua, -4);
    }
    lua_pop(lua, 2);
    char label[24];
    TEXT_FORMAT(label, "0x%08" PRIx64, (uint64_t)number);
    return lua_pushstring(lua, label);
}

static bool has_metamethod(lua_State *lua, int index, const char *name)
{
    if (luaL_getmetafield(lua, index, name) == LUA_TNIL)
        return false;
    lua_pop(lua, 1);
    return true;
}

static void push_type_name(lua_State *lua, int index)
{
    int type = luaL_getmetafield(lua, index, "__name");
    if (type == LUA_TSTRING)
        return;
    lua_pop(lua, type != LUA_TNIL);
    lua_pushstring(lua, luaL_typename(lua, index));
}

const char *sandbox_to_text(lua_State *lua, int index, size_t *length)
{
    index = lua_absindex(lua, index);
    luaL_checkstack(lua, 8, NULL);
    if (lua_isstring(lua, index) || !lua_topointer(lua, index) ||
        has_metamethod(lua, index, "__tostring"))
        return luaL_tolstring(lua, index, length);
    push_type_name(lua, index);
    lua_pushliteral(lua, ": ");
    library_push_label(lua, index);
    lua_concat(lua, 3);
    return lua_tolstring(lua, -1, length);
}

static int to_string(lua_State *lua)
{
    luaL_checkany(lua, 1);
    sandbox_to_text(lua, 1, NULL);
    return 1;
}

// Strings and userdata share their metatables among all scripts, which therefore see only a name.
static int get_metatable(lua_State *lua)
{
    library_complete_environment(lua, 1);
    if (!(lua_isuserdata(lua, 1) || lua_type(lua, 1) == LUA_TSTRING) ||
        has_metamethod(lua, 1, "__metatable"))
        return library_call_stock(lua);
    push_type_name(lua, 1);
    return 1;
}

static int set_metatable(lua_State *lua)
{
    if (lua_istable(lua, 2)) {
        lua_pushliteral(lua, "__gc");
        luaL_argcheck(lua, lua_rawget(lua, 2) == LUA_TNIL, 2,
                      "__gc is not allowed, because its timing cannot be replayed");
        lua_pop(lua, 1);
    }
    library_complete_environment(lua, 1);
    return library_call_stock(lua);
}

static int raw_get(lua_State *lua)
{
    library_complete_environment(lua, 1);
    return library_call_stock(lua);
}

static int raw_length(lua_State *lua)
{
    if (!lua_istable(lua, 1))
        return library_call_stock(lua);
    lua_pushinteger(lua, sandbox_length(lua, 1));
    return 1;
}

// Lua would run the handler of an error from the hook with the hook switched off.
static int handle_unless_stopped(lua_State *lua)
{
    if (!sandbox_of(lua)->passed) {
        lua_pushvalue(lua, lua_upvalueindex(1));
        lua_insert(lua, 1);
        lua_call(lua, 1, 1);
    }
    return 1;
}

static int call_with_handler(lua_State *lua)
{
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_pushvalue(lua, 2);
    lua_pushcclosure(lua, handle_unless_stopped, 1);
    lua_replace(lua, 2);
    return library_call_stock(lua);
}

// The first compilation has been charged for, so this runs outside the limits.
static void normalize_compiled(lua_State *lua, bool has_compiled, Span text, const char *name)
{
    Sandbox *sandbox = sandbox_of(lua);
    lua_State *running = sandbox->running;
    sandbox->running = NULL;
    if (has_compiled) {
        Bytes code = {0};
        source_dump(lua, text, sandbox->sim_version, &code);
        if (luaL_loadbufferx(lua, (const char *)code.items, code.count, name, "b") == LUA_OK)
            lua_insert(lua, -2);
        lua_pop(lua, 1);
        array_free(&code);
    } else {
        source_normalize_error(lua, text, name);
    }
    sandbox->running = running;
}

static int load(lua_State *lua)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    const char *name = luaL_optstring(lua, 2, text);
    int environment = lua_isnone(lua, 4) ? LIBRARY_ENVIRONMENT_INDEX : 4;
    sandbox_charge(lua, (int64_t)size * COMPILE_COST_PER_BYTE);
    Span source = {(const uint8_t *)text, size};
    bool has_compiled = source_compile(lua, source, name) == LUA_OK;
    normalize_compiled(lua, has_compiled, source, name);
    if (!has_compiled) {
        lua_pushnil(lua);
        lua_insert(lua, -2);
        return 2;
    }
    lua_pushvalue(lua, environment);
    lua_setupvalue(lua, -2, 1);
    return 1;
}

static Builtin builtins[] = {
    {"assert"},
    {"error", .cost = 20},
    {"getmetatable", get_metatable},
    {"ipairs"},
    {"load", load, .cost = 300},
    {"next", library_next},
    {"pairs", library_pairs},
    {"pcall", .cost = 20},
    {"rawequal"},
    {"rawget", raw_get},
    {"rawlen", raw_length},
    {"rawset"},
    {"select"},
    {"setmetatable", set_metatable},
    {"tonumber", .cost = 5, .reads_text = true},
    {"tostring", to_string, .cost = 20},
    {"type"},
    {"xpcall", call_with_handler, .cost = 30},
    {0},
};

const Library LIBRARY_BASE = {LUA_GNAME, luaopen_base, builtins};
