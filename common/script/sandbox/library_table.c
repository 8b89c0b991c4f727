// Lua's own functions take their length from the table's layout, and loop where no hook runs.
#include <limits.h>
#include <lualib.h>

#include "common/script/sandbox/library.h"
#include "common/script/sandbox/limits.h"

#define ITEM_COST 2
#define COMPARISON_COST 4
#define NUMBER_TO_TEXT_COST 20

static lua_Integer check_list(lua_State *lua)
{
    luaL_checktype(lua, 1, LUA_TTABLE);
    return library_length(lua, 1);
}

// Charges for each index from `first` to `last`, and returns how many they are.
static lua_Integer charge_range(lua_State *lua, lua_Integer first, lua_Integer last)
{
    if (last < first)
        return 0;
    uint64_t gaps = (uint64_t)last - (uint64_t)first;
    sandbox_charge(lua, gaps < INT_MAX ? (int64_t)(gaps + 1) * ITEM_COST : INT64_MAX);
    return (lua_Integer)gaps + 1;
}

// From the first argument into the table at index `target`, which may be the same one.
static void move_range(lua_State *lua, lua_Integer first, lua_Integer last, int target,
                       lua_Integer to)
{
    lua_Integer count = charge_range(lua, first, last);
    if (count > 0 && to > LUA_MAXINTEGER - (count - 1))
        luaL_error(lua, "destination wrap around");
    bool is_backwards = to > first && to <= last && lua_rawequal(lua, 1, target);
    for (lua_Integer done = 0; done < count; done++) {
        lua_Integer offset = is_backwards ? count - 1 - done : done;
        lua_geti(lua, 1, first + offset);
        lua_seti(lua, target, to + offset);
    }
}

static int move(lua_State *lua)
{
    int target = lua_isnoneornil(lua, 5) ? 1 : 5;
    luaL_checktype(lua, 1, LUA_TTABLE);
    luaL_checktype(lua, target, LUA_TTABLE);
    lua_Integer first = luaL_checkinteger(lua, 2);
    lua_Integer last = luaL_checkinteger(lua, 3);
    move_range(lua, first, last, target, luaL_checkinteger(lua, 4));
    lua_pushvalue(lua, target);
    return 1;
}

static int insert(lua_State *lua)
{
    lua_Integer length = check_list(lua);
    luaL_argcheck(lua, length < LUA_MAXINTEGER - 1, 1, "list is too long");
    lua_Integer position = length + 1;
    if (lua_gettop(lua) == 3) {
        position = luaL_checkinteger(lua, 2);
        luaL_argcheck(lua, position >= 1 && position <= length + 1, 2, "position out of bounds");
        move_range(lua, position, length, 1, position + 1);
    } else if (lua_gettop(lua) != 2) {
        return luaL_error(lua, "wrong number of arguments to 'insert'");
    }
    lua_seti(lua, 1, position);
    return 0;
}

static int remove_item(lua_State *lua)
{
    lua_Integer length = check_list(lua);
    lua_Integer position = luaL_optinteger(lua, 2, length);
    luaL_argcheck(lua, position == length || (position >= 1 && position - 1 <= length), 2,
                  "position out of bounds");
    lua_geti(lua, 1, position);
    if (position < length)
        move_range(lua, position + 1, length, 1, position);
    lua_pushnil(lua);
    lua_seti(lua, 1, MAX(position, length));
    return 1;
}

static int concat(lua_State *lua)
{
    lua_Integer length = check_list(lua);
    size_t separator_size;
    const char *separator = luaL_optlstring(lua, 2, "", &separator_size);
    lua_Integer first = luaL_optinteger(lua, 3, 1);
    lua_Integer count = charge_range(lua, first, luaL_optinteger(lua, 4, length));
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (lua_Integer i = 0; i < count; i++) {
        if (i > 0)
            luaL_addlstring(&text, separator, separator_size);
        int type = lua_geti(lua, 1, first + i);
        if (type == LUA_TNUMBER)
            sandbox_charge(lua, NUMBER_TO_TEXT_COST);
        else if (type != LUA_TSTRING)
            return luaL_error(lua, "invalid value (%s) at index %I in table for 'concat'",
                              lua_typename(lua, type), first + i);
        luaL_addvalue(&text);
        limits_check_string(lua, (double)luaL_bufflen(&text));
    }
    luaL_pushresult(&text);
    return 1;
}

static int unpack(lua_State *lua)
{
    lua_Integer first = luaL_optinteger(lua, 2, 1);
    lua_Integer last = lua_isnoneornil(lua, 3) ? check_list(lua) : luaL_checkinteger(lua, 3);
    int count = (int)charge_range(lua, first, last);
    if (!lua_checkstack(lua, count))
        return luaL_error(lua, "too many results to unpack");
    for (int i = 0; i < count; i++)
        lua_geti(lua, 1, first + i);
    return count;
}

// While sorting, the stack holds the list, the function or nil, and a copy of the list.
enum {
    SORT_FUNCTION = 2,
    SORT_COPY
};

static bool goes_before(lua_State *lua, uint32_t a, uint32_t b)
{
    sandbox_charge(lua, COMPARISON_COST);
    lua_pushvalue(lua, SORT_FUNCTION);
    lua_rawgeti(lua, SORT_COPY, a);
    lua_rawgeti(lua, SORT_COPY, b);
    if (lua_isnil(lua, SORT_FUNCTION))
        lua_pushboolean(lua, lua_compare(lua, -2, -1, LUA_OPLT));
    else
        lua_call(lua, 2, 1);
    bool is_before = lua_toboolean(lua, -1);
    lua_settop(lua, SORT_COPY + 1);
    return is_before;
}

// A merge sort, which keeps ties in their order and ends whatever the function answers.
static void sort_indices(lua_State *lua, uint32_t *indices, uint32_t *spare, size_t count)
{
    if (count < 2)
        return;
    size_t half = count / 2;
    sort_indices(lua, indices, spare, half);
    sort_indices(lua, indices + half, spare, count - half);
    memcpy(spare, indices, half * sizeof *spare);
    for (size_t left = 0, right = half, to = 0; left < half; to++) {
        bool takes_right = right < count && goes_before(lua, indices[right], spare[left]);
        indices[to] = takes_right ? indices[right++] : spare[left++];
    }
}

static int sort(lua_State *lua)
{
    uint32_t count = (uint32_t)charge_range(lua, 1, check_list(lua));
    if (!lua_isnoneornil(lua, SORT_FUNCTION))
        luaL_checktype(lua, SORT_FUNCTION, LUA_TFUNCTION);
    lua_settop(lua, SORT_FUNCTION);
    lua_createtable(lua, (int)count, 0);
    uint32_t *indices = lua_newuserdatauv(lua, ((size_t)count + count / 2) * sizeof *indices, 0);
    for (uint32_t i = 0; i < count; i++) {
        indices[i] = i + 1;
        lua_geti(lua, 1, i + 1);
        lua_rawseti(lua, SORT_COPY, i + 1);
    }
    sort_indices(lua, indices, indices + count, count);
    for (uint32_t i = 0; i < count; i++) {
        lua_rawgeti(lua, SORT_COPY, indices[i]);
        lua_seti(lua, 1, i + 1);
    }
    return 0;
}

static Builtin builtins[] = {
    {"concat", concat, .cost = 10},
    {"insert", insert},
    {"move", move},
    {"pack", .cost = 10},
    {"remove", remove_item},
    {"sort", sort, .cost = 20},
    {"unpack", unpack},
    {0},
};

const Library LIBRARY_TABLE = {LUA_TABLIBNAME, luaopen_table, builtins};
