#include <lualib.h>
#include <math.h>

#include "common/script/sandbox/library.h"
#include "common/script/sandbox/limits.h"
#include "common/script/sandbox/source.h"

#define CONVERSION_COST 30

static int repeat(lua_State *lua)
{
    size_t size, separator_size;
    luaL_checklstring(lua, 1, &size);
    lua_Integer count = luaL_checkinteger(lua, 2);
    luaL_optlstring(lua, 3, "", &separator_size);
    if (count <= 0 || size + separator_size == 0) {
        lua_pushliteral(lua, "");
        return 1;
    }
    limits_check_string(lua,
                        (double)count * (double)(size + separator_size) - (double)separator_size);
    sandbox_charge(lua, count / 2);
    return library_call_stock(lua);
}

// A NaN's sign and payload depend on the processor.
static void make_nans_alike(lua_State *lua)
{
    for (int i = lua_gettop(lua); i > 0; i--)
        if (lua_type(lua, i) == LUA_TNUMBER && isnan(lua_tonumber(lua, i))) {
            lua_pushnumber(lua, NAN);
            lua_replace(lua, i);
        }
}

// Turns the arguments of %s and %p into text first, so that Lua's own function sees no address.
static int format(lua_State *lua)
{
    size_t size;
    const char *given = luaL_checklstring(lua, 1, &size);
    int argument_count = lua_gettop(lua), argument = 1;
    make_nans_alike(lua);
    char *copy = memcpy(lua_newuserdatauv(lua, size + 1, 0), given, size + 1), *end = copy + size;
    for (char *at = copy; at < end && (at = memchr(at, '%', (size_t)(end - at))); at++) {
        at += 1 + strspn(at + 1, "-+ #0123456789.");
        if (*at == '%' || ++argument > argument_count)
            continue;
        sandbox_charge(lua, CONVERSION_COST);
        if (*at == 's') {
            size_t length;
            sandbox_to_text(lua, argument, &length);
            sandbox_charge(lua, (int64_t)length / 64);
        } else if (*at == 'p' && lua_topointer(lua, argument)) {
            library_push_label(lua, argument);
            *at = 's';
        } else {
            continue;
        }
        lua_replace(lua, argument);
    }
    lua_pushlstring(lua, copy, size);
    lua_replace(lua, 1);
    lua_settop(lua, argument_count);
    return library_call_stock(lua);
}

// "c1000000000" alone would write a gigabyte of padding.
static int pack(lua_State *lua)
{
    double declared_bytes = 0;
    for (const char *at = luaL_checkstring(lua, 1); (at = strchr(at, 'c'));)
        declared_bytes += (double)strtoull(++at, NULL, 10);
    limits_check_string(lua, declared_bytes);
    sandbox_charge(lua, (int64_t)declared_bytes / 4);
    make_nans_alike(lua);
    return library_call_stock(lua);
}

static Builtin string_builtins[] = {
    {"byte"},
    {"char", .cost = 5},
    {"find", library_find, .cost = 5},
    {"format", format, .cost = 10, .reads_text = true},
    {"gmatch", library_gmatch, .cost = 10},
    {"gsub", library_gsub, .cost = 10},
    {"len"},
    {"lower", .cost = 5, .reads_text = true},
    {"match", library_match, .cost = 5},
    {"pack", pack, .cost = 5, .reads_text = true},
    {"packsize", .reads_text = true},
    {"rep", repeat, .cost = 5},
    {"reverse", .cost = 5, .reads_text = true},
    {"sub", .cost = 5},
    {"unpack", .reads_text = true},
    {"upper", .cost = 5, .reads_text = true},
    {0},
};

const Library LIBRARY_STRING = {LUA_STRLIBNAME, luaopen_string, string_builtins};

static int finish_length(lua_State *lua, int status, lua_KContext context)
{
    (void)lua, (void)status, (void)context;
    return 1;
}

// source.h explains how `#` arrives here.
static int power_or_length(lua_State *lua)
{
    const char *mark = lua_type(lua, 1) == LUA_TSTRING ? lua_tostring(lua, 1) : "";
    if (mark[0] != SOURCE_LENGTH_MARK) {
        library_charge_for_text(lua);
        return library_call_stock(lua);
    }
    if (luaL_getmetafield(lua, 2, "__len") != LUA_TNIL) {
        lua_pushvalue(lua, 2);
        lua_pushvalue(lua, 2);
        lua_callk(lua, 2, 1, 0, finish_length);
    } else if (lua_istable(lua, 2)) {
        lua_pushinteger(lua, sandbox_length(lua, 2));
    } else if (lua_type(lua, 2) == LUA_TSTRING) {
        lua_len(lua, 2);
    } else {
        const char *name = mark[1] ? lua_pushfstring(lua, " ('%s')", mark + 1) : "";
        luaL_error(lua, "attempt to get length of a %s value%s", luaL_typename(lua, 2), name);
    }
    return 1;
}

// The methods of strings are a copy of the library that no script can reach.
static int supply_methods(lua_State *lua)
{
    lua_getmetatable(lua, 1);
    library_push(lua, &LIBRARY_STRING);
    lua_setfield(lua, -2, "__index");
    lua_pushvalue(lua, 2);
    lua_gettable(lua, 1);
    return 1;
}

static int open_stock_metatable(lua_State *lua)
{
    luaopen_string(lua);
    lua_pushliteral(lua, "");
    return lua_getmetatable(lua, -1);
}

static Builtin metamethods[] = {
    {"__add", .reads_text = true},  {"__div", .reads_text = true},
    {"__idiv", .reads_text = true}, {"__index", supply_methods},
    {"__mod", .reads_text = true},  {"__mul", .reads_text = true},
    {"__pow", power_or_length},     {"__sub", .reads_text = true},
    {"__unm", .reads_text = true},  {0},
};

const Library LIBRARY_STRING_METATABLE = {NULL, open_stock_metatable, metamethods};

static void add_utf8_constants(lua_State *lua)
{
    static const char PATTERN[] = "[\0-\x7F\xC2-\xFD][\x80-\xBF]*";
    lua_pushlstring(lua, PATTERN, sizeof PATTERN - 1);
    lua_setfield(lua, -2, "charpattern");
}

static int stock_codepoint(lua_State *lua)
{
    const Builtin *builtin = LIBRARY_UTF8.builtins;
    while (strcmp(builtin->name, "codepoint") != 0)
        builtin++;
    return builtin->stock(lua);
}

// Lua 5.4.4 passes over stray continuation bytes, and later versions refuse them. So this iterator
// is the sandbox's own, and leaves only the decoding of one character to Lua's.
static int next_code(lua_State *lua, bool is_lax)
{
    size_t size;
    const char *text = luaL_checklstring(lua, 1, &size);
    lua_Unsigned at = (lua_Unsigned)lua_tointeger(lua, 2);
    while (at < size && (text[at] & 0xc0) == 0x80)
        at++;
    if (at >= size)
        return 0;
    lua_settop(lua, 1);
    lua_pushinteger(lua, (lua_Integer)at + 1);
    lua_pushvalue(lua, 2);
    lua_pushboolean(lua, is_lax);
    stock_codepoint(lua);
    lua_copy(lua, 2, -2);
    return 2;
}

static int next_strict_code(lua_State *lua)
{
    return next_code(lua, false);
}

static int next_lax_code(lua_State *lua)
{
    return next_code(lua, true);
}

static int codes(lua_State *lua)
{
    bool is_lax = lua_toboolean(lua, 2);
    luaL_checkstring(lua, 1);
    lua_pushcfunction(lua, is_lax ? next_lax_code : next_strict_code);
    lua_pushvalue(lua, 1);
    lua_pushinteger(lua, 0);
    return 3;
}

static Builtin utf8_builtins[] = {
    {"char", .cost = 5},
    {"codepoint"},
    {"codes", codes},
    {"len", .reads_text = true},
    {"offset", .reads_text = true},
    {0},
};

const Library LIBRARY_UTF8 = {LUA_UTF8LIBNAME, luaopen_utf8, utf8_builtins, add_utf8_constants};
