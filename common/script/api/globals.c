#include "common/script/api/globals.h"

#include "common/script/api/coroutines.h"
#include "common/script/api/delegates.h"
#include "common/script/api/game_mode.h"
#include "common/script/api/geometry.h"
#include "common/script/api/modules.h"
#include "common/script/api/world.h"
#include "common/script/runtime/script_events.h"

#define PRINT_COST 100
#define PRINTED_VALUE_COST 10

static int print(lua_State *lua)
{
    // One byte too many shows where a long line must be cut.
    char line[LINE_MAX_BYTES + 1];
    size_t length = 0;
    int count = lua_gettop(lua);
    sandbox_charge(lua, PRINT_COST + (int64_t)count * PRINTED_VALUE_COST);
    for (int i = 1; i <= count && length < sizeof line; i++, lua_pop(lua, 1)) {
        if (i > 1)
            line[length++] = '\t';
        size_t size;
        const char *text = sandbox_to_text(lua, i, &size);
        size = MIN(size, sizeof line - length);
        memcpy(line + length, text, size);
        length += size;
    }
    script_events_add_line(host_of(lua), line, length);
    return 0;
}

static int push_function(lua_State *lua, lua_CFunction function)
{
    lua_pushcfunction(lua, function);
    return 1;
}

static int make_print(lua_State *lua)
{
    return push_function(lua, print);
}

static int make_require(lua_State *lua)
{
    return push_function(lua, module_require);
}

static int make_start_coroutine(lua_State *lua)
{
    return push_function(lua, coroutine_start);
}

static int make_stop_coroutine(lua_State *lua)
{
    return push_function(lua, coroutine_stop);
}

static int make_game_mode(lua_State *lua)
{
    class_push_only(lua, &GAME_MODE_CLASS);
    return 1;
}

const luaL_Reg SCRIPT_GLOBALS[] = {
    {"FVector", vector_push_library},
    {"FQuat", quat_push_library},
    {"World", world_object_push},
    {"GameMode", make_game_mode},
    {"Delegate", delegate_push_library},
    {"MulticastDelegate", multicast_push_library},
    {"PrintToConsole", make_print},
    {"print", make_print},
    {"require", make_require},
    {"StartCoroutine", make_start_coroutine},
    {"StopCoroutine", make_stop_coroutine},
    {NULL},
};
