#include "common/script/sandbox/library.h"

#include <pthread.h>

#define CALL_COST 2
#define LOOKUP_COST 10
#define TEXT_BYTES_PER_INSTRUCTION 4

static const Library *const NAMED_LIBRARIES[] = {&LIBRARY_COROUTINE, &LIBRARY_MATH, &LIBRARY_STRING,
                                                 &LIBRARY_TABLE, &LIBRARY_UTF8};

static void find_stock_functions_of(lua_State *lua, const Library *library)
{
    lua_pushcfunction(lua, library->open_stock);
    lua_call(lua, 0, 1);
    for (Builtin *builtin = library->builtins; builtin->name; builtin++) {
        lua_getfield(lua, -1, builtin->name);
        builtin->stock = lua_tocfunction(lua, -1);
        lua_pop(lua, 1);
    }
    lua_pop(lua, 1);
}

static void find_stock_functions(void)
{
    lua_State *lua = luaL_newstate();
    if (!lua)
        memory_exhausted();
    find_stock_functions_of(lua, &LIBRARY_BASE);
    find_stock_functions_of(lua, &LIBRARY_STRING_METATABLE);
    for (size_t i = 0; i < COUNT_OF(NAMED_LIBRARIES); i++)
        find_stock_functions_of(lua, NAMED_LIBRARIES[i]);
    lua_close(lua);
}

static const Builtin *running_builtin(lua_State *lua)
{
    return lua_touserdata(lua, lua_upvalueindex(1));
}

int library_call_stock(lua_State *lua)
{
    return running_builtin(lua)->stock(lua);
}

void library_charge_for_text(lua_State *lua)
{
    for (int i = lua_gettop(lua); i > 0; i--)
        if (lua_type(lua, i) == LUA_TSTRING)
            sandbox_charge(lua, (int64_t)(lua_rawlen(lua, i) / TEXT_BYTES_PER_INSTRUCTION));
}

static int call_builtin(lua_State *lua)
{
    const Builtin *builtin = running_builtin(lua);
    sandbox_charge(lua, CALL_COST + builtin->cost + lua_gettop(lua));
    if (builtin->reads_text)
        library_charge_for_text(lua);
    int result_count = (builtin->function ? builtin->function : builtin->stock)(lua);
    sandbox_charge(lua, result_count);
    return result_count;
}

void library_push(lua_State *lua, const Library *library)
{
    int count = 0;
    while (library->builtins[count].name)
        count++;
    sandbox_charge(lua, (int64_t)count * LOOKUP_COST);
    lua_createtable(lua, 0, count);
    for (Builtin *builtin = library->builtins; builtin->name; builtin++) {
        lua_pushlightuserdata(lua, builtin);
        lua_pushcclosure(lua, call_builtin, 1);
        lua_setfield(lua, -2, builtin->name);
    }
    if (library->add_constants)
        library->add_constants(lua);
}

static bool is_same_name(const char *a, const char *b)
{
    return a[0] == b[0] && strcmp(a, b) == 0;
}

// Pushes the value that a global starts with, or returns false if it starts as nil.
static bool push_initial_value(lua_State *lua, int environment, const char *name)
{
    for (const luaL_Reg *maker = sandbox_of(lua)->makers; maker && maker->name; maker++)
        if (is_same_name(maker->name, name)) {
            lua_pushcfunction(lua, maker->func);
            lua_pushvalue(lua, environment);
            lua_call(lua, 1, 1);
            return true;
        }
    for (size_t i = 0; i < COUNT_OF(NAMED_LIBRARIES); i++)
        if (is_same_name(NAMED_LIBRARIES[i]->name, name)) {
            library_push(lua, NAMED_LIBRARIES[i]);
            return true;
        }
    for (Builtin *builtin = LIBRARY_BASE.builtins; builtin->name; builtin++)
        if (is_same_name(builtin->name, name)) {
            lua_pushlightuserdata(lua, builtin);
            lua_pushvalue(lua, environment);
            lua_pushcclosure(lua, call_builtin, 2);
            return true;
        }
    if (is_same_name("_G", name))
        lua_pushvalue(lua, environment);
    else if (is_same_name("_VERSION", name))
        lua_pushliteral(lua, LUA_VERSION);
    else
        return false;
    return true;
}

// The __index of environments.
static int supply_global(lua_State *lua)
{
    sandbox_charge(lua, LOOKUP_COST);
    if (lua_type(lua, 2) != LUA_TSTRING || !push_initial_value(lua, 1, lua_tostring(lua, 2)))
        return 0;
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, 1);
    return 1;
}

static bool is_incomplete_environment(lua_State *lua, int index)
{
    if (!lua_getmetatable(lua, index))
        return false;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_ENVIRONMENT_METATABLE);
    bool is_environment = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 2);
    return is_environment;
}

static void use_global(lua_State *lua, int environment, const char *name)
{
    lua_getfield(lua, environment, name);
    lua_pop(lua, 1);
}

void library_complete_environment(lua_State *lua, int index)
{
    if (!is_incomplete_environment(lua, index))
        return;
    index = lua_absindex(lua, index);
    for (const luaL_Reg *maker = sandbox_of(lua)->makers; maker && maker->name; maker++)
        use_global(lua, index, maker->name);
    for (size_t i = 0; i < COUNT_OF(NAMED_LIBRARIES); i++)
        use_global(lua, index, NAMED_LIBRARIES[i]->name);
    for (const Builtin *builtin = LIBRARY_BASE.builtins; builtin->name; builtin++)
        use_global(lua, index, builtin->name);
    use_global(lua, index, "_G");
    use_global(lua, index, "_VERSION");
    lua_pushnil(lua);
    lua_setmetatable(lua, index);
}

void sandbox_push_environment(lua_State *lua)
{
    lua_createtable(lua, 0, 8);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, SLOT_ENVIRONMENT_METATABLE);
    lua_setmetatable(lua, -2);
}

void sandbox_set_globals(Sandbox *sandbox, const luaL_Reg *makers)
{
    sandbox->makers = makers;
}

void library_install(lua_State *lua)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, find_stock_functions);

    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, supply_global);
    lua_setfield(lua, -2, "__index");
    lua_rawseti(lua, LUA_REGISTRYINDEX, SLOT_ENVIRONMENT_METATABLE);

    lua_pushliteral(lua, "");
    library_push(lua, &LIBRARY_STRING_METATABLE);
    lua_setmetatable(lua, -2);
    lua_pop(lua, 1);
}
