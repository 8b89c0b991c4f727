#include "common/script/api/arg_check.h"

#include <float.h>
#include <strings.h>

#include "common/base/text.h"
#include "common/script/api/geometry.h"

static void expect(lua_State *lua, int index, int type, const char *what, const char *wanted)
{
    if (lua_type(lua, index) != type)
        script_raise(lua, "%s must be %s, not %s", what, wanted, class_name_of(lua, index));
}

double value_number(lua_State *lua, int index, const char *what, double low, double high)
{
    expect(lua, index, LUA_TNUMBER, what, "a number");
    double number = lua_tonumber(lua, index);
    if (!isfinite(number))
        script_raise(lua, "%s is %s", what, isnan(number) ? "NaN" : "infinite");
    if (number < low || number > high) {
        char range[96];
        TEXT_FORMAT(range, "from %.10g to %.10g, not %.10g", low, high, number);
        script_raise(lua, "%s must be %s", what, range);
    }
    return number;
}

double value_finite(lua_State *lua, int index, const char *what)
{
    return value_number(lua, index, what, -DBL_MAX, DBL_MAX);
}

int32_t value_integer(lua_State *lua, int index, const char *what, int32_t low, int32_t high)
{
    double number = value_finite(lua, index, what);
    if (number < low || number > high || number != floor(number))
        script_raise(lua, "%s must be a whole number from %d to %d, not %s", what, (int)low,
                     (int)high, sandbox_to_text(lua, index, NULL));
    return (int32_t)number;
}

bool value_boolean(lua_State *lua, int index, const char *what)
{
    expect(lua, index, LUA_TBOOLEAN, what, "true or false");
    return lua_toboolean(lua, index);
}

const char *value_text(lua_State *lua, int index, const char *what)
{
    expect(lua, index, LUA_TSTRING, what, "a string");
    size_t length;
    const char *text = lua_tolstring(lua, index, &length);
    if (length > ERROR_MESSAGE_MAX || strlen(text) != length)
        script_raise(lua, "%s is too long, or has a zero byte", what);
    return text;
}

void value_function(lua_State *lua, int index, const char *what)
{
    expect(lua, index, LUA_TFUNCTION, what, "a function");
}

void value_table(lua_State *lua, int index, const char *what)
{
    expect(lua, index, LUA_TTABLE, what, "a table");
}

Vec3 value_lengths(lua_State *lua, int index, const char *what)
{
    Vec3 lengths = *(Vec3 *)class_check(lua, index, &VECTOR_CLASS, what);
    if (isnan(lengths.x) || isnan(lengths.y) || isnan(lengths.z))
        script_raise(lua, "%s has a NaN", what);
    if (!lengths_are_valid(lengths))
        script_raise(lua, "%s must be within %d of zero along each axis", what,
                     (int)SCENE_LENGTH_MAX_CM);
    return vec3_without_negative_zero(lengths);
}

Vec3 value_size(lua_State *lua, int index, const char *what)
{
    Vec3 size = value_lengths(lua, index, what);
    if (size.x <= 0 || size.y <= 0 || size.z <= 0)
        script_raise(lua, "%s must be greater than zero along each axis", what);
    return size;
}

Vec3 value_scale(lua_State *lua, int index, const char *what)
{
    if (lua_type(lua, index) != LUA_TNUMBER)
        return value_lengths(lua, index, what);
    double scale = value_number(lua, index, what, -SCENE_LENGTH_MAX_CM, SCENE_LENGTH_MAX_CM);
    return (Vec3){scale, scale, scale};
}

Quat value_rotation(lua_State *lua, int index, const char *what)
{
    if (!class_test(lua, index, &VECTOR_CLASS))
        return *(Quat *)class_check(lua, index, &QUAT_CLASS, what);
    Vec3 angles_deg = value_lengths(lua, index, what);
    return quat_from_euler_deg(angles_deg.x, angles_deg.y, angles_deg.z);
}

Color value_color(lua_State *lua, int index, const char *what)
{
    index = lua_absindex(lua, index);
    if (lua_type(lua, index) == LUA_TSTRING && lua_rawlen(lua, index) == 7) {
        const char *text = lua_tostring(lua, index);
        if (text[0] == '#' && strspn(text + 1, "0123456789abcdefABCDEF") == 6)
            return color_from_rgb(strtol(text + 1, NULL, 16));
    }
    if (!lua_istable(lua, index) || sandbox_length(lua, index) != 3)
        script_raise(lua, "%s must be {red, green, blue} from 0 to 255, or \"#rrggbb\"", what);
    int64_t rgb = 0;
    for (int i = 1; i <= 3; i++) {
        lua_rawgeti(lua, index, i);
        rgb = rgb << 8 | (int64_t)floor(value_number(lua, -1, what, 0, 255) + 0.5);
        lua_pop(lua, 1);
    }
    return color_from_rgb(rgb);
}

static int find_key(lua_State *lua, int index, const char *const *names)
{
    if (lua_type(lua, index) != LUA_TSTRING)
        return -1;
    const char *key = lua_tostring(lua, index);
    for (int i = 0; names[i]; i++)
        if (names[i][0] == key[0] && text_equal(names[i], key))
            return i;
    return -1;
}

// Of several unknown keys, the one that it names must not depend on the process.
static void refuse_unknown_key(lua_State *lua, int table, const char *function,
                               const char *const *names)
{
    lua_Integer count = sandbox_push_keys(lua, table);
    for (lua_Integer i = 1; i <= count; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, -1, i);
        if (find_key(lua, -1, names) >= 0)
            continue;
        const char *key = sandbox_to_text(lua, -1, NULL);
        for (const char *const *name = names; *name; name++)
            if (strcasecmp(*name, key) == 0)
                script_raise(lua, "%s has no key %s. Write it as %s", function, key, *name);
        char known[ERROR_MESSAGE_MAX];
        text_alternatives(known, sizeof known, names);
        script_raise(lua, "%s has no key %s. Use %s", function, key, known);
    }
}

Keys keys_read(lua_State *lua, int index, const char *function, const char *const *names)
{
    if (!lua_istable(lua, index))
        script_raise(lua, "%s takes a table of keys, as in %s{ ... }", function, function);
    int count = 0;
    while (names[count])
        count++;
    luaL_checkstack(lua, count + LUA_MINSTACK, NULL);
    Keys keys = {lua, names, lua_gettop(lua) + 1};
    lua_settop(lua, keys.first + count - 1);
    // Where each value ends up does not depend on the order of this walk.
    for (lua_pushnil(lua); lua_next(lua, index);) {
        int key = find_key(lua, -2, names);
        if (key < 0)
            refuse_unknown_key(lua, index, function, names);
        lua_replace(lua, keys.first + key);
    }
    return keys;
}
