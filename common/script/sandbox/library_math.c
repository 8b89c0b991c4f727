#include <lualib.h>
#include <math.h>

#include "common/script/sandbox/library.h"
#include "common/script/sandbox/portable_maths.h"

#define SERIES_COST 10

static int give(lua_State *lua, double result)
{
    lua_pushnumber(lua, result);
    return 1;
}

#define OF_ONE_NUMBER(name)                                          \
    static int math_##name(lua_State *lua)                           \
    {                                                                \
        return give(lua, portable_##name(luaL_checknumber(lua, 1))); \
    }

OF_ONE_NUMBER(sin)
OF_ONE_NUMBER(cos)
OF_ONE_NUMBER(tan)
OF_ONE_NUMBER(asin)
OF_ONE_NUMBER(acos)
OF_ONE_NUMBER(exp)

static int math_atan(lua_State *lua)
{
    double y = luaL_checknumber(lua, 1);
    return give(lua, portable_atan2(y, luaL_optnumber(lua, 2, 1)));
}

static int math_log(lua_State *lua)
{
    double x = luaL_checknumber(lua, 1);
    if (lua_isnoneornil(lua, 2))
        return give(lua, portable_log(x));
    return give(lua, portable_log_base(x, luaL_checknumber(lua, 2)));
}

static int math_pow(lua_State *lua)
{
    double x = luaL_checknumber(lua, 1);
    return give(lua, portable_pow(x, luaL_checknumber(lua, 2)));
}

// Uniform from 0 to `most`. The few lowest draws, which would make small results likelier, are
// thrown away.
static uint64_t draw_up_to(Random *random, uint64_t most)
{
    uint64_t bits = random_next(random), count = most + 1;
    if (count == 0)
        return bits;
    while (bits < -count % count)
        bits = random_next(random);
    return bits % count;
}

static int math_random(lua_State *lua)
{
    Random *random = &sandbox_of(lua)->random;
    int count = lua_gettop(lua);
    if (count == 0)
        return give(lua, random_between(random, 0, 1));
    if (count > 2)
        return luaL_error(lua, "wrong number of arguments");
    lua_Integer low = count == 2 ? luaL_checkinteger(lua, 1) : 1;
    lua_Integer high = luaL_checkinteger(lua, count);
    if (count == 1 && high == 0) {
        low = LUA_MININTEGER;
        high = LUA_MAXINTEGER;
    }
    luaL_argcheck(lua, low <= high, count, "interval is empty");
    uint64_t drawn = (uint64_t)low + draw_up_to(random, (uint64_t)high - (uint64_t)low);
    lua_pushinteger(lua, (lua_Integer)drawn);
    return 1;
}

static uint64_t check_seed(lua_State *lua, int index)
{
    int is_whole;
    uint64_t seed = (uint64_t)lua_tointegerx(lua, index, &is_whole);
    double number = luaL_checknumber(lua, index);
    if (!is_whole && !isnan(number))
        memcpy(&seed, &number, sizeof seed);
    return seed;
}

// With no seed, where Lua would read the clock, it takes one from the numbers so far.
static int math_randomseed(lua_State *lua)
{
    Random *random = &sandbox_of(lua)->random;
    uint64_t seed = lua_isnone(lua, 1) ? random_next(random) : check_seed(lua, 1);
    uint64_t stream = lua_isnoneornil(lua, 2) ? 0 : check_seed(lua, 2);
    *random = random_seeded(seed, stream);
    lua_pushinteger(lua, (lua_Integer)seed);
    lua_pushinteger(lua, (lua_Integer)stream);
    return 2;
}

static void add_constants(lua_State *lua)
{
    lua_pushnumber(lua, M_PI);
    lua_setfield(lua, -2, "pi");
    lua_pushnumber(lua, INFINITY);
    lua_setfield(lua, -2, "huge");
    lua_pushinteger(lua, LUA_MAXINTEGER);
    lua_setfield(lua, -2, "maxinteger");
    lua_pushinteger(lua, LUA_MININTEGER);
    lua_setfield(lua, -2, "mininteger");
}

static Builtin builtins[] = {
    {"abs"},
    {"acos", math_acos, SERIES_COST},
    {"asin", math_asin, SERIES_COST},
    {"atan", math_atan, SERIES_COST},
    {"ceil"},
    {"cos", math_cos, SERIES_COST},
    {"deg"},
    {"exp", math_exp, SERIES_COST},
    {"floor"},
    {"fmod"},
    {"log", math_log, SERIES_COST},
    {"max"},
    {"min"},
    {"modf"},
    {"pow", math_pow, SERIES_COST},
    {"rad"},
    {"random", math_random},
    {"randomseed", math_randomseed},
    {"sin", math_sin, SERIES_COST},
    {"sqrt"},
    {"tan", math_tan, SERIES_COST},
    {"tointeger"},
    {"type"},
    {"ult"},
    {0},
};

const Library LIBRARY_MATH = {LUA_MATHLIBNAME, luaopen_math, builtins, add_constants};
