// Reads what a script has passed. Each function raises a Lua error that names `what` if the value
// is of the wrong type, is NaN or is out of range.
#pragma once

#include "common/script/api/class.h"

double value_number(lua_State *lua, int index, const char *what, double low, double high);
int32_t value_integer(lua_State *lua, int index, const char *what, int32_t low, int32_t high);
double value_finite(lua_State *lua, int index, const char *what);
bool value_boolean(lua_State *lua, int index, const char *what);
// It lasts while the value is on the stack.
const char *value_text(lua_State *lua, int index, const char *what);
void value_function(lua_State *lua, int index, const char *what);
void value_table(lua_State *lua, int index, const char *what);

// An FVector within the bounds of a scene.
Vec3 value_lengths(lua_State *lua, int index, const char *what);
// The same, and greater than zero along each axis.
Vec3 value_size(lua_State *lua, int index, const char *what);
// The same as lengths, or one number for all three axes.
Vec3 value_scale(lua_State *lua, int index, const char *what);
// An FQuat, or an FVector of Euler angles.
Quat value_rotation(lua_State *lua, int index, const char *what);
// {r, g, b} from 0 to 255, or "#rrggbb".
Color value_color(lua_State *lua, int index, const char *what);

// The values of a table with named keys, laid out on the stack.
typedef struct Keys {
    lua_State *lua;
    const char *const *names;
    int first; // the index of the first name's value, which is nil if it was left out
} Keys;

// Raises an error if the table has a key that is not in the NULL-terminated list.
Keys keys_read(lua_State *lua, int index, const char *function, const char *const *names);

static inline bool keys_have(const Keys *keys, int key)
{
    return !lua_isnil(keys->lua, keys->first + key);
}

// The first three arguments of a value_ function: value_color(KEY(keys, KEY_COLOR)).
#define KEY(keys, key) (keys)->lua, (keys)->first + (key), (keys)->names[key]
