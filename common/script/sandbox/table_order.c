// Deterministic table length and iteration order, from the contents alone. Lua's own depend on
// hashes and addresses, so even what is charged here must not depend on the order that lua_next
// gives.
#include "common/base/memory.h"
#include "common/script/sandbox/library.h"
#include "common/script/sandbox/limits.h"

#define LIST_COST 30

static bool has_item(lua_State *lua, int table, lua_Integer index)
{
    bool is_present = lua_rawgeti(lua, table, index) != LUA_TNIL;
    lua_pop(lua, 1);
    return is_present;
}

// Tries 1, 2, 4, ... until one is nil, and then halves the last gap.
lua_Integer sandbox_length(lua_State *lua, int index)
{
    lua_Integer present = 0, absent = 1;
    int64_t probes = 0;
    for (; has_item(lua, index, absent); probes++) {
        if (absent == LUA_MAXINTEGER)
            return absent;
        present = absent;
        absent = absent > LUA_MAXINTEGER / 2 ? LUA_MAXINTEGER : absent * 2;
    }
    while (absent - present > 1) {
        lua_Integer middle = present + (absent - present) / 2;
        *(has_item(lua, index, middle) ? &present : &absent) = middle;
    }
    sandbox_charge(lua, probes);
    return present;
}

lua_Integer library_length(lua_State *lua, int index)
{
    if (luaL_getmetafield(lua, index, "__len") == LUA_TNIL)
        return sandbox_length(lua, index);
    lua_pop(lua, 1);
    return luaL_len(lua, index);
}

void sandbox_set_order(lua_State *lua, int index, uint32_t order)
{
    *limits_serial(lua, index) = order;
}

typedef enum KeyKind {
    KEY_NUMBER,
    KEY_STRING,
    KEY_BOOLEAN,
    KEY_OBJECT,
    KEY_ADDRESS
} KeyKind;

typedef struct Key {
    KeyKind kind;
    uint32_t found_at;
    double number;
    const char *text;
    uint64_t rank; // a string's length, an object's serial, or what parts two large integers
} Key;

static Key key_at(lua_State *lua, int index)
{
    switch (lua_type(lua, index)) {
    case LUA_TNUMBER: {
        // Large integers share a double. So does 2^63, which is a float and above them all.
        double number = lua_tonumber(lua, index);
        uint64_t rank = (uint64_t)lua_tointeger(lua, index);
        return (Key){KEY_NUMBER, .number = number,
                     .rank = lua_isinteger(lua, index) ? rank : UINT64_MAX};
    }
    case LUA_TSTRING:
        return (Key){KEY_STRING, .text = lua_tostring(lua, index), .rank = lua_rawlen(lua, index)};
    case LUA_TBOOLEAN:
        return (Key){KEY_BOOLEAN, .rank = (uint64_t)lua_toboolean(lua, index)};
    default: {
        const uint64_t *serial = limits_serial(lua, index);
        return serial ? (Key){KEY_OBJECT, .rank = *serial} : (Key){KEY_ADDRESS};
    }
    }
}

static int compare_keys(const void *first, const void *second)
{
    const Key *a = first, *b = second;
    if (a->kind != b->kind)
        return a->kind < b->kind ? -1 : 1;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    int order = a->kind == KEY_STRING ? memcmp(a->text, b->text, MIN(a->rank, b->rank)) : 0;
    return order ? order : (a->rank > b->rank) - (a->rank < b->rank);
}

typedef struct TableShape {
    lua_Integer count;
    bool is_sequence;
} TableShape;

static TableShape measure_table(lua_State *lua, int table)
{
    lua_Integer count = 0, highest = 0, address_count = 0;
    library_complete_environment(lua, table);
    for (lua_pushnil(lua); lua_next(lua, table); count++) {
        lua_pop(lua, 1);
        lua_Integer index = lua_isinteger(lua, -1) ? lua_tointeger(lua, -1) : 0;
        highest = index > 0 ? MAX(highest, index) : LUA_MAXINTEGER;
        address_count +=
            (lua_iscfunction(lua, -1) || lua_islightuserdata(lua, -1)) && !limits_serial(lua, -1);
    }
    sandbox_charge(lua, 2 * count);
    if (address_count > 1)
        luaL_error(lua, "cannot order a table that has several of the engine's functions as keys");
    return (TableShape){count, highest == count};
}

static void fill_with_sorted_keys(lua_State *lua, int table, lua_Integer count)
{
    int list = lua_gettop(lua);
    sandbox_charge(lua, count * (4 + 2 * (64 - __builtin_clzll((uint64_t)count))));
    Key *keys = lua_newuserdatauv(lua, (size_t)count * sizeof *keys, 0);
    lua_createtable(lua, (int)count, 0);
    uint32_t found = 0;
    for (lua_pushnil(lua); lua_next(lua, table); found++) {
        keys[found] = key_at(lua, -2);
        keys[found].found_at = found + 1;
        lua_copy(lua, -2, -1);
        lua_rawseti(lua, -3, found + 1);
    }
    qsort(keys, found, sizeof *keys, compare_keys);
    for (uint32_t i = 0; i < found; i++) {
        lua_rawgeti(lua, -1, keys[i].found_at);
        lua_rawseti(lua, list, i + 1);
    }
    lua_settop(lua, list);
}

lua_Integer sandbox_push_keys(lua_State *lua, int index)
{
    int table = lua_absindex(lua, index);
    luaL_checkstack(lua, 8, NULL);
    sandbox_charge(lua, LIST_COST);
    TableShape shape = measure_table(lua, table);
    lua_createtable(lua, (int)shape.count, 0);
    if (!shape.is_sequence)
        fill_with_sorted_keys(lua, table, shape.count);
    for (lua_Integer i = 1; shape.is_sequence && i <= shape.count; i++) {
        lua_pushinteger(lua, i);
        lua_rawseti(lua, -2, i);
    }
    return shape.count;
}

// A traversal has the table and the last key as arguments, and then its cursor: the list of keys,
// with the position of the last one at index 0. So the keys are sorted once, not at every step.
enum {
    TABLE = 1,
    LAST_KEY,
    CURSOR
};

// Where the cursor stands if that is at the last key, or else -1.
static lua_Integer cursor_position(lua_State *lua)
{
    if (!lua_istable(lua, CURSOR))
        return -1;
    lua_rawgeti(lua, CURSOR, 0);
    lua_Integer position = lua_tointeger(lua, -1);
    lua_rawgeti(lua, CURSOR, position);
    bool is_there = position > 0 && lua_rawequal(lua, -1, LAST_KEY);
    lua_pop(lua, 2);
    return is_there ? position : -1;
}

// Replaces the cursor, and returns how many keys are no later than the last one.
static lua_Integer restart_cursor(lua_State *lua)
{
    lua_Integer count = sandbox_push_keys(lua, TABLE), position = 0;
    lua_replace(lua, CURSOR);
    if (lua_isnil(lua, LAST_KEY))
        return 0;
    Key last = key_at(lua, LAST_KEY);
    for (; position < count; position++) {
        lua_rawgeti(lua, CURSOR, position + 1);
        Key key = key_at(lua, -1);
        lua_pop(lua, 1);
        if (compare_keys(&key, &last) > 0)
            break;
    }
    return position;
}

// Pushes the next key that still has a value, and that value, or else nil. Returns how many.
static int advance(lua_State *lua)
{
    lua_Integer position = cursor_position(lua);
    if (position < 0)
        position = restart_cursor(lua);
    while (lua_rawgeti(lua, CURSOR, ++position) != LUA_TNIL) {
        sandbox_charge(lua, 4);
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, TABLE) != LUA_TNIL) {
            lua_pushinteger(lua, position);
            lua_rawseti(lua, CURSOR, 0);
            return 2;
        }
        lua_pop(lua, 2);
    }
    return 1;
}

static int step_pairs(lua_State *lua)
{
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_settop(lua, LAST_KEY);
    lua_pushvalue(lua, lua_upvalueindex(1));
    int count = advance(lua);
    lua_copy(lua, CURSOR, lua_upvalueindex(1));
    return count;
}

int library_pairs(lua_State *lua)
{
    if (luaL_getmetafield(lua, TABLE, "__pairs") != LUA_TNIL) {
        lua_pop(lua, 1);
        return library_call_stock(lua);
    }
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_pushnil(lua);
    lua_pushcclosure(lua, step_pairs, 1);
    lua_pushvalue(lua, TABLE);
    lua_pushnil(lua);
    return 3;
}

// `next(t)` mostly asks whether a table is empty, which needs no sorting.
static int push_first_entry(lua_State *lua)
{
    sandbox_charge(lua, 4 * measure_table(lua, TABLE).count);
    Key least = {0};
    for (lua_pushnil(lua); lua_next(lua, TABLE);) {
        lua_pop(lua, 1);
        Key key = key_at(lua, -1);
        if (lua_isnil(lua, LAST_KEY) || compare_keys(&key, &least) < 0) {
            least = key;
            lua_copy(lua, -1, LAST_KEY);
        }
    }
    lua_pushvalue(lua, LAST_KEY);
    lua_pushvalue(lua, LAST_KEY);
    return lua_rawget(lua, TABLE) == LUA_TNIL ? 1 : 2;
}

// Each table has one cursor for `next`, from the second step of a traversal to its last.
int library_next(lua_State *lua)
{
    luaL_checktype(lua, TABLE, LUA_TTABLE);
    lua_settop(lua, CURSOR);
    sandbox_push_weak_table(lua, SLOT_CURSORS);
    int cursors = lua_gettop(lua);
    lua_pushvalue(lua, TABLE);
    lua_rawget(lua, cursors);
    lua_replace(lua, CURSOR);
    bool is_first = lua_isnil(lua, LAST_KEY);
    int count = is_first ? push_first_entry(lua) : advance(lua);
    lua_pushvalue(lua, TABLE);
    if (is_first || count == 1)
        lua_pushnil(lua);
    else
        lua_pushvalue(lua, CURSOR);
    lua_rawset(lua, cursors);
    return count;
}
