#include "common/script/api/json_object.h"

#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/api/geometry.h"

#define DEPTH_MAX 8
#define VALUE_COST 30

static void add_double(JsonText *json, lua_State *lua, double value, const char *key)
{
    if (!isfinite(value))
        luaL_error(lua, "the event's %s is not a finite number", key);
    char digits[32];
    double read_back;
    TEXT_FORMAT(digits, "%.15g", without_negative_zero(value));
    if (!text_to_double(digits, &read_back) || read_back != value)
        TEXT_FORMAT(digits, "%.17g", value);
    json_text_add(json, digits);
}

static void add_doubles(JsonText *json, lua_State *lua, const double *values, int count,
                        const char *key)
{
    for (int i = 0; i < count; i++) {
        json_text_add(json, i ? "," : "[");
        add_double(json, lua, values[i], key);
    }
    json_text_add(json, "]");
}

static void add_userdata(JsonText *json, lua_State *lua, const char *key)
{
    const Vec3 *vector = class_test(lua, -1, &VECTOR_CLASS);
    const Quat *quat = class_test(lua, -1, &QUAT_CLASS);
    if (vector) {
        add_doubles(json, lua, (double[]){vector->x, vector->y, vector->z}, 3, key);
    } else if (quat) {
        add_doubles(json, lua, (double[]){quat->x, quat->y, quat->z, quat->w}, 4, key);
    } else if (class_test(lua, -1, &ACTOR_CLASS) || class_test(lua, -1, &NAME_CLASS)) {
        const char *name = entity_push_name(lua, -1);
        json_text_add_string(json, name, strlen(name));
        lua_pop(lua, 1);
    } else {
        luaL_error(lua, "the event's %s is a %s, which cannot be recorded", key,
                   class_name_of(lua, -1));
    }
}

static void add_table(JsonText *json, lua_State *lua, const char *key, int depth);

// Adds and pops the value on top of the stack.
// NOLINTNEXTLINE(misc-no-recursion): DEPTH_MAX bounds it
static void add_value(JsonText *json, lua_State *lua, const char *key, int depth)
{
    sandbox_charge(lua, VALUE_COST);
    int type = lua_type(lua, -1);
    if (type == LUA_TBOOLEAN)
        json_text_add(json, lua_toboolean(lua, -1) ? "true" : "false");
    else if (lua_isinteger(lua, -1))
        json_text_add_integer(json, lua_tointeger(lua, -1));
    else if (type == LUA_TNUMBER)
        add_double(json, lua, lua_tonumber(lua, -1), key);
    else if (type == LUA_TSTRING)
        json_text_add_string(json, lua_tostring(lua, -1), lua_rawlen(lua, -1));
    else if (type == LUA_TTABLE)
        add_table(json, lua, key, depth + 1);
    else
        add_userdata(json, lua, key);
    lua_pop(lua, 1);
    if (json->is_cut)
        luaL_error(lua, "an event may be at most %d bytes of JSON", JSON_MAX_BYTES);
}

// NOLINTNEXTLINE(misc-no-recursion)
static void add_table(JsonText *json, lua_State *lua, const char *key, int depth)
{
    if (depth > DEPTH_MAX)
        luaL_error(lua, "the event's %s is nested more than %d deep", key, DEPTH_MAX);
    luaL_checkstack(lua, 8, NULL);
    int table = lua_gettop(lua);
    lua_Integer count = sandbox_push_keys(lua, table);
    bool is_list = depth > 0 && count > 0 && count == sandbox_length(lua, table);
    json_text_add(json, is_list ? "[" : "{");
    for (lua_Integer i = 1; i <= count; i++) {
        json_text_add(json, i > 1 ? "," : "");
        if (is_list) {
            lua_rawgeti(lua, table, i);
        } else {
            if (lua_rawgeti(lua, table + 1, i) != LUA_TSTRING)
                luaL_error(lua, "the event's %s must have only strings as keys", key);
            json_text_add_string(json, lua_tostring(lua, -1), lua_rawlen(lua, -1));
            json_text_add(json, ":");
            lua_pushvalue(lua, -1);
            lua_rawget(lua, table);
        }
        add_value(json, lua, is_list ? key : lua_tostring(lua, -2), depth);
        lua_settop(lua, table + 1);
    }
    json_text_add(json, is_list ? "]" : "}");
    lua_settop(lua, table);
}

void json_text_add_object(JsonText *json, lua_State *lua, int index)
{
    lua_pushvalue(lua, index);
    add_value(json, lua, "table", -1);
}
