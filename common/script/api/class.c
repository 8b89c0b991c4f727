#include "common/script/api/class.h"

#include "common/base/text.h"

// Every object starts with this. No other userdata is within a script's reach.
typedef struct Object {
    const ScriptClass *class;
    double bytes[];
} Object;

static const Object *object_at(lua_State *lua, int index)
{
    return lua_type(lua, index) == LUA_TUSERDATA ? lua_touserdata(lua, index) : NULL;
}

static lua_CFunction find_member(const luaL_Reg *members, const char *name)
{
    for (; members && members->name; members++)
        if (members->name[0] == name[0] && text_equal(members->name, name))
            return members->func;
    return NULL;
}

// An unknown member is nil, so that a script can ask whether there is one.
static int read_member(lua_State *lua)
{
    if (lua_type(lua, 2) != LUA_TSTRING)
        return 0;
    const char *name = lua_tostring(lua, 2);
    for (const ScriptClass *class = object_at(lua, 1)->class; class; class = class->base) {
        lua_CFunction field = find_member(class->fields, name);
        if (field)
            return field(lua);
        lua_CFunction method = find_member(class->methods, name);
        if (!method && class->added_methods &&
            rule_added_methods_exist(host_of(lua)->world->sim_version))
            method = find_member(class->added_methods, name);
        if (method) {
            lua_pushcfunction(lua, method);
            return 1;
        }
    }
    return 0;
}

static int refuse_assignment(lua_State *lua)
{
    const ScriptClass *class = object_at(lua, 1)->class;
    bool has_data = find_member((class->base ? class->base : class)->fields, "Data");
    return luaL_error(lua, "%s.%s cannot be assigned%s", class->name, sandbox_to_text(lua, 2, NULL),
                      has_data ? ". Keep your own values in its table Data" : "");
}

static void push_metatable(lua_State *lua, const ScriptClass *class)
{
    static const luaL_Reg COMMON[] = {
        {"__index", read_member}, {"__newindex", refuse_assignment}, {NULL}};
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, class) != LUA_TNIL)
        return;
    lua_pop(lua, 1);
    lua_createtable(lua, 0, 16);
    luaL_setfuncs(lua, COMMON, 0);
    for (const ScriptClass *each = class; each; each = each->base)
        if (each->metamethods)
            luaL_setfuncs(lua, each->metamethods, 0);
    lua_pushstring(lua, class->name);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, "__name");
    lua_setfield(lua, -2, "__metatable");
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, class);
}

void *class_push_new(lua_State *lua, const ScriptClass *class, size_t size)
{
    Object *object = lua_newuserdatauv(lua, sizeof *object + size, class->slot_count);
    object->class = class;
    push_metatable(lua, class);
    lua_setmetatable(lua, -2);
    return object->bytes;
}

void class_push_only(lua_State *lua, const ScriptClass *class)
{
    // The class's own address is the key of its metatable.
    const void *key = &class->methods;
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, key) != LUA_TNIL)
        return;
    lua_pop(lua, 1);
    class_push_new(lua, class, 0);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, key);
}

int class_push_library(lua_State *lua, const ScriptClass *class, lua_CFunction new)
{
    lua_createtable(lua, 0, 16);
    luaL_setfuncs(lua, class->methods, 0);
    lua_createtable(lua, 0, 1);
    lua_pushcfunction(lua, new);
    lua_setfield(lua, -2, "__call");
    lua_setmetatable(lua, -2);
    return 1;
}

void *class_test(lua_State *lua, int index, const ScriptClass *class)
{
    const Object *object = object_at(lua, index);
    bool is_of_class = object && (object->class == class || object->class->base == class);
    return is_of_class ? (void *)object->bytes : NULL;
}

void *class_check(lua_State *lua, int index, const ScriptClass *class, const char *what)
{
    void *bytes = class_test(lua, index, class);
    if (!bytes)
        script_raise(lua, "%s must be %s %s, not %s", what,
                     strchr("AF", class->name[0]) ? "an" : "a", class->name,
                     class_name_of(lua, index));
    return bytes;
}

void *class_self(lua_State *lua, const ScriptClass *class)
{
    void *bytes = class_test(lua, 1, class);
    if (!bytes)
        script_raise(lua, "this method of %s must be called with a colon, not a dot", class->name);
    return bytes;
}

const char *class_name_of(lua_State *lua, int index)
{
    const Object *object = object_at(lua, index);
    return object                   ? object->class->name
           : lua_isnone(lua, index) ? "nil"
                                    : luaL_typename(lua, index);
}

void class_push_slot(lua_State *lua, int index, int slot, lua_CFunction make)
{
    index = lua_absindex(lua, index);
    if (lua_getiuservalue(lua, index, slot) != LUA_TNIL)
        return;
    lua_pop(lua, 1);
    make(lua);
    lua_pushvalue(lua, -1);
    lua_setiuservalue(lua, index, slot);
}
