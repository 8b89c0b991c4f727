// FQuat. Declared in geometry.h.
#include "common/script/api/arg_check.h"
#include "common/script/api/geometry.h"

#define ANGLE_MAX_DEG 1e12
#define TRIGONOMETRY_COST 20
// Below this sine two rotations are as good as the same, and a pitch as good as vertical.
#define TINY_SINE 1e-9

int quat_push(lua_State *lua, Quat quat)
{
    *(Quat *)class_push_new(lua, &QUAT_CLASS, sizeof quat) = quat;
    return 1;
}

static Quat quat_at(lua_State *lua, int index)
{
    return *(Quat *)class_check(lua, index, &QUAT_CLASS, "the rotation");
}

static double quat_dot(Quat a, Quat b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;
}

// FQuat(...) and FQuat:new(...) pass the library first.
static int quat_new(lua_State *lua)
{
    int first = 1 + lua_istable(lua, 1);
    if (lua_gettop(lua) < first)
        return quat_push(lua, QUAT_IDENTITY);
    double parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = value_number(lua, first + i, "each part of an FQuat", -1e6, 1e6);
    Quat quat = {parts[0], parts[1], parts[2], parts[3]};
    if (quat_dot(quat, quat) < TINY_SINE)
        return luaL_error(lua, "an FQuat cannot be all zeros. No rotation is FQuat.new()");
    return quat_push(lua, quat_unit(quat));
}

static int make_from_euler(lua_State *lua)
{
    static const char *const ANGLES[] = {"the roll", "the pitch", "the yaw"};
    sandbox_charge(lua, TRIGONOMETRY_COST);
    if (class_test(lua, 1, &VECTOR_CLASS))
        return quat_push(lua, value_rotation(lua, 1, "the vector of angles"));
    double angles_deg[3];
    for (int i = 0; i < 3; i++)
        angles_deg[i] = value_number(lua, i + 1, ANGLES[i], -ANGLE_MAX_DEG, ANGLE_MAX_DEG);
    return quat_push(lua, quat_from_euler_deg(angles_deg[0], angles_deg[1], angles_deg[2]));
}

static int to_euler(lua_State *lua)
{
    sandbox_charge(lua, TRIGONOMETRY_COST);
    Basis axes = basis_from_quat(quat_at(lua, 1));
    double level = vec3_length(vec3_flat(axes.forward));
    double pitch_deg = atan2_deg(-axes.forward.z, level);
    // Straight up or down, roll and yaw turn about the same line.
    Vec3 angles_deg = level < TINY_SINE
                          ? (Vec3){0, pitch_deg, atan2_deg(-axes.right.x, axes.right.y)}
                          : (Vec3){atan2_deg(axes.right.z, axes.up.z), pitch_deg,
                                   atan2_deg(axes.forward.y, axes.forward.x)};
    return vector_push(lua, vec3_without_negative_zero(angles_deg));
}

static int rotate_vector(lua_State *lua)
{
    Basis axes = basis_from_quat(quat_at(lua, 1));
    const Vec3 *vector = class_check(lua, 2, &VECTOR_CLASS, "what is rotated");
    return vector_push(lua, basis_to_world(&axes, *vector));
}

static int multiply(lua_State *lua)
{
    Quat second = quat_at(lua, 1);
    if (class_test(lua, 2, &VECTOR_CLASS))
        return rotate_vector(lua);
    return quat_push(lua, quat_compose(second, quat_at(lua, 2)));
}

static int inverse(lua_State *lua)
{
    Quat quat = quat_at(lua, 1);
    return quat_push(lua, (Quat){-quat.x, -quat.y, -quat.z, quat.w});
}

static int slerp(lua_State *lua)
{
    sandbox_charge(lua, TRIGONOMETRY_COST);
    Quat from = quat_at(lua, 1);
    Quat to = quat_at(lua, 2);
    double fraction = clamp(value_finite(lua, 3, "the fraction"), 0, 1);
    double cosine = fabs(quat_dot(from, to)), sine = sqrt(greater(1 - cosine * cosine, 0));
    double a = 1 - fraction, b = fraction;
    if (sine > TINY_SINE) {
        double angle_deg = atan2_deg(sine, cosine);
        a = sin_cos_deg(a * angle_deg).sin;
        b = sin_cos_deg(b * angle_deg).sin;
    }
    if (quat_dot(from, to) < 0)
        b = -b; // the short way round
    return quat_push(lua, quat_unit((Quat){a * from.x + b * to.x, a * from.y + b * to.y,
                                           a * from.z + b * to.z, a * from.w + b * to.w}));
}

static int get_component(lua_State *lua)
{
    Quat quat = quat_at(lua, 1);
    char name = lua_tostring(lua, 2)[0];
    lua_pushnumber(lua,
                   name == 'W' ? quat.w : vec3_axis((Vec3){quat.x, quat.y, quat.z}, name - 'X'));
    return 1;
}

static int equals(lua_State *lua)
{
    const Quat *a = class_test(lua, 1, &QUAT_CLASS), *b = class_test(lua, 2, &QUAT_CLASS);
    lua_pushboolean(lua, a && b && a->x == b->x && a->y == b->y && a->z == b->z && a->w == b->w);
    return 1;
}

static int to_string(lua_State *lua)
{
    Quat quat = quat_at(lua, 1);
    return components_push_text(lua, (double[]){quat.x, quat.y, quat.z, quat.w}, 4);
}

static const luaL_Reg METHODS[] = {
    {"new", quat_new},
    {"MakeFromEuler", make_from_euler},
    {"ToEuler", to_euler},
    {"Mul", multiply},
    {"RotateVector", rotate_vector},
    {"Inverse", inverse},
    {"Slerp", slerp},
    {"ToString", to_string},
    {NULL},
};

static const luaL_Reg FIELDS[] = {
    {"X", get_component}, {"Y", get_component}, {"Z", get_component}, {"W", get_component}, {NULL}};

static const luaL_Reg METAMETHODS[] = {
    {"__mul", multiply}, {"__eq", equals}, {"__tostring", to_string}, {NULL}};

const ScriptClass QUAT_CLASS = {"FQuat", NULL, METHODS, FIELDS, METAMETHODS};

int quat_push_library(lua_State *lua)
{
    return class_push_library(lua, &QUAT_CLASS, quat_new);
}
