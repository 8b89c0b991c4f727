// FVector. Declared in geometry.h.
#include "common/base/text.h"
#include "common/script/api/arg_check.h"
#include "common/script/api/geometry.h"

#define TEXT_COST 100

int vector_push(lua_State *lua, Vec3 vector)
{
    *(Vec3 *)class_push_new(lua, &VECTOR_CLASS, sizeof vector) = vector;
    return 1;
}

static int number_push(lua_State *lua, double number)
{
    lua_pushnumber(lua, number);
    return 1;
}

static Vec3 vector_at(lua_State *lua, int index)
{
    static const char *const PLACES[] = {"", "the first value", "the second value"};
    return *(Vec3 *)class_check(lua, index, &VECTOR_CLASS, PLACES[index]);
}

// A number stands for itself along each axis.
static Vec3 factor_at(lua_State *lua, int index)
{
    if (lua_type(lua, index) != LUA_TNUMBER)
        return vector_at(lua, index);
    double factor = lua_tonumber(lua, index);
    return (Vec3){factor, factor, factor};
}

// FVector(...) and FVector:new(...) pass the library first.
static int vector_new(lua_State *lua)
{
    int first = 1 + lua_istable(lua, 1);
    if (lua_gettop(lua) < first)
        return vector_push(lua, (Vec3){0, 0, 0});
    const Vec3 *original = class_test(lua, first, &VECTOR_CLASS);
    if (original)
        return vector_push(lua, *original);
    double x = luaL_checknumber(lua, first);
    double y = luaL_checknumber(lua, first + 1);
    return vector_push(lua, (Vec3){x, y, luaL_checknumber(lua, first + 2)});
}

static int get_component(lua_State *lua)
{
    return number_push(lua, vec3_axis(vector_at(lua, 1), lua_tostring(lua, 2)[0] - 'X'));
}

static int set_component(lua_State *lua)
{
    static const char *const AXES[] = {"X", "Y", "Z", NULL};
    Vec3 *vector = class_self(lua, &VECTOR_CLASS);
    const char *key = sandbox_to_text(lua, 2, NULL);
    int axis = text_index(AXES, key);
    if (axis < 0)
        return luaL_error(lua, "an FVector has X, Y and Z, but no %s", key);
    if (lua_type(lua, 3) != LUA_TNUMBER)
        return luaL_error(lua, "%s must be a number, not %s", key, class_name_of(lua, 3));
    *(axis == 0 ? &vector->x : axis == 1 ? &vector->y : &vector->z) = lua_tonumber(lua, 3);
    return 0;
}

// The operands are read in order, so that an error names the same one under every compiler.
static int combine(lua_State *lua, Vec3 (*read)(lua_State *, int), Vec3 (*operation)(Vec3, Vec3))
{
    Vec3 first = read(lua, 1);
    return vector_push(lua, operation(first, read(lua, 2)));
}

static int add(lua_State *lua)
{
    return combine(lua, vector_at, vec3_add);
}

static int subtract(lua_State *lua)
{
    return combine(lua, vector_at, vec3_sub);
}

static int multiply(lua_State *lua)
{
    return combine(lua, factor_at, vec3_mul);
}

static int divide(lua_State *lua)
{
    return combine(lua, factor_at, vec3_div);
}

static int cross(lua_State *lua)
{
    return combine(lua, vector_at, vec3_cross);
}

static int negate(lua_State *lua)
{
    return vector_push(lua, vec3_sub((Vec3){0, 0, 0}, vector_at(lua, 1)));
}

static int dot(lua_State *lua)
{
    Vec3 first = vector_at(lua, 1);
    return number_push(lua, vec3_dot(first, vector_at(lua, 2)));
}

static int distance(lua_State *lua)
{
    Vec3 first = vector_at(lua, 1);
    return number_push(lua, vec3_distance(first, vector_at(lua, 2)));
}

static int lerp(lua_State *lua)
{
    Vec3 from = vector_at(lua, 1);
    Vec3 way = vec3_sub(vector_at(lua, 2), from);
    return vector_push(lua, vec3_along(from, way, value_finite(lua, 3, "the fraction")));
}

static int size(lua_State *lua)
{
    return number_push(lua, vec3_length(vector_at(lua, 1)));
}

static int size_squared(lua_State *lua)
{
    Vec3 vector = vector_at(lua, 1);
    return number_push(lua, vec3_dot(vector, vector));
}

static int get_normalized(lua_State *lua)
{
    return vector_push(lua, vec3_unit(vector_at(lua, 1)));
}

static int equals(lua_State *lua)
{
    const Vec3 *a = class_test(lua, 1, &VECTOR_CLASS), *b = class_test(lua, 2, &VECTOR_CLASS);
    lua_pushboolean(lua, a && b && a->x == b->x && a->y == b->y && a->z == b->z);
    return 1;
}

int components_push_text(lua_State *lua, const double *components, int count)
{
    sandbox_charge(lua, TEXT_COST);
    for (int i = 0; i < count; i++) {
        // The sign of a NaN differs between processors.
        char digits[320] = "nan";
        if (!isnan(components[i]))
            TEXT_FORMAT(digits, "%.3f", without_negative_zero(components[i]));
        lua_pushfstring(lua, "%s%c=%s", i ? " " : "", "XYZW"[i], digits);
    }
    lua_concat(lua, count);
    return 1;
}

static int to_string(lua_State *lua)
{
    Vec3 vector = vector_at(lua, 1);
    return components_push_text(lua, (double[]){vector.x, vector.y, vector.z}, 3);
}

static const luaL_Reg METHODS[] = {
    {"new", vector_new},
    {"New", vector_new},
    {"Add", add},
    {"Sub", subtract},
    {"Mul", multiply},
    {"Dot", dot},
    {"Cross", cross},
    {"Distance", distance},
    {"Lerp", lerp},
    {"Size", size},
    {"SizeSquared", size_squared},
    {"GetNormalized", get_normalized},
    {"ToString", to_string},
    {NULL},
};

static const luaL_Reg FIELDS[] = {
    {"X", get_component}, {"Y", get_component}, {"Z", get_component}, {NULL}};

static const luaL_Reg METAMETHODS[] = {
    {"__newindex", set_component},
    {"__add", add},
    {"__sub", subtract},
    {"__mul", multiply},
    {"__div", divide},
    {"__unm", negate},
    {"__eq", equals},
    {"__tostring", to_string},
    {NULL},
};

const ScriptClass VECTOR_CLASS = {"FVector", NULL, METHODS, FIELDS, METAMETHODS};

int vector_push_library(lua_State *lua)
{
    return class_push_library(lua, &VECTOR_CLASS, vector_new);
}
