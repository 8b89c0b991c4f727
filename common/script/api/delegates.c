#include "common/script/api/delegates.h"

#include "common/script/api/arg_check.h"
#include "common/script/runtime/scripts.h"

#define LISTENER_COST 10
// A delegate holds its list of bindings there, and a binding its function.
#define SLOT 1

// The list only ever grows. Removing makes a new one, so a broadcast can go on through the old.
typedef struct Delegate {
    lua_Integer count, newest_handle;
} Delegate;

typedef struct Binding {
    ScriptRef owner; // its script is NULL once it is removed
    lua_Integer handle;
} Binding;

static const ScriptClass BINDING_CLASS = {"Binding", .slot_count = 1};

static int push_new(lua_State *lua, const ScriptClass *class)
{
    *(Delegate *)class_push_new(lua, class, sizeof(Delegate)) = (Delegate){0};
    lua_newtable(lua);
    lua_setiuservalue(lua, -2, SLOT);
    return 1;
}

static Binding *push_binding(lua_State *lua, int list, lua_Integer place)
{
    lua_rawgeti(lua, list, place);
    return class_test(lua, -1, &BINDING_CLASS);
}

static bool is_in_force(lua_State *lua, const Binding *binding)
{
    return script_ref_is_active(host_of(lua), binding->owner);
}

// For the delegate at index 1. Drops the bindings whose handles are from `first` to `last`, and
// those that have lapsed. Returns whether it dropped one that was in force.
static bool drop(lua_State *lua, Delegate *delegate, lua_Integer first, lua_Integer last)
{
    sandbox_charge(lua, delegate->count * LISTENER_COST);
    lua_getiuservalue(lua, 1, SLOT);
    int old = lua_gettop(lua);
    lua_newtable(lua);
    lua_Integer kept = 0;
    bool has_dropped = false;
    for (lua_Integer place = 1; place <= delegate->count; place++) {
        Binding *binding = push_binding(lua, old, place);
        if (is_in_force(lua, binding) && binding->handle >= first && binding->handle <= last) {
            binding->owner.script = NULL;
            has_dropped = true;
        }
        if (is_in_force(lua, binding))
            lua_rawseti(lua, old + 1, ++kept);
        else
            lua_pop(lua, 1);
    }
    delegate->count = kept;
    lua_setiuservalue(lua, 1, SLOT);
    lua_pop(lua, 1);
    return has_dropped;
}

// For the delegate at index 1 and the function at index 2.
static lua_Integer append(lua_State *lua, Delegate *delegate)
{
    Script *script = host_of(lua)->current;
    script->has_listeners = true;
    lua_getiuservalue(lua, 1, SLOT);
    Binding *binding = class_push_new(lua, &BINDING_CLASS, sizeof *binding);
    *binding = (Binding){script_ref(script), ++delegate->newest_handle};
    lua_pushvalue(lua, 2);
    lua_setiuservalue(lua, -2, SLOT);
    lua_rawseti(lua, -2, delegate->count + 1);
    delegate->count++;
    return binding->handle;
}

// Calls the binding on top of the stack, which stays, with copies of the arguments.
static void call_binding(lua_State *lua, const Binding *binding, int first_argument,
                         int argument_count, int result_count)
{
    luaL_checkstack(lua, argument_count + LUA_MINSTACK, NULL);
    lua_getiuservalue(lua, -1, SLOT);
    for (int i = 0; i < argument_count; i++)
        lua_pushvalue(lua, first_argument + i);
    // A script's own listener is a call like any other, whose error it may catch.
    if (binding->owner.script == host_of(lua)->current)
        lua_call(lua, argument_count, result_count);
    else
        script_call(lua, binding->owner.script, argument_count, result_count);
}

void multicast_broadcast(lua_State *lua, int argument_count)
{
    int index = lua_gettop(lua) - argument_count;
    const Delegate *delegate = class_test(lua, index, &MULTICAST_CLASS);
    lua_Integer count = delegate ? delegate->count : 0;
    if (count > 0 && host_of(lua)->current)
        sandbox_charge(lua, count * LISTENER_COST);
    if (count > 0)
        lua_getiuservalue(lua, index, SLOT);
    for (lua_Integer place = 1; place <= count; place++, lua_pop(lua, 1)) {
        const Binding *binding = push_binding(lua, -1, place);
        if (is_in_force(lua, binding))
            call_binding(lua, binding, index + 1, argument_count, 0);
    }
    lua_settop(lua, index - 1);
}

int multicast_push_new(lua_State *lua)
{
    return push_new(lua, &MULTICAST_CLASS);
}

static int add(lua_State *lua)
{
    Delegate *delegate = class_self(lua, &MULTICAST_CLASS);
    value_function(lua, 2, "the listener");
    // Those of scripts that have gone are cleared out whenever the list has doubled.
    if (delegate->count >= 8 && (delegate->count & (delegate->count - 1)) == 0)
        drop(lua, delegate, 0, 0);
    lua_pushinteger(lua, append(lua, delegate));
    return 1;
}

static int remove_one(lua_State *lua)
{
    Delegate *delegate = class_self(lua, &MULTICAST_CLASS);
    lua_Integer handle = luaL_checkinteger(lua, 2);
    lua_pushboolean(lua, drop(lua, delegate, handle, handle));
    return 1;
}

static int remove_all(lua_State *lua)
{
    drop(lua, class_self(lua, &MULTICAST_CLASS), 1, LUA_MAXINTEGER);
    return 0;
}

static int broadcast(lua_State *lua)
{
    class_self(lua, &MULTICAST_CLASS);
    multicast_broadcast(lua, lua_gettop(lua) - 1);
    return 0;
}

static int delegate_new(lua_State *lua)
{
    return push_new(lua, &DELEGATE_CLASS);
}

static int unbind(lua_State *lua)
{
    drop(lua, class_self(lua, &DELEGATE_CLASS), 1, LUA_MAXINTEGER);
    return 0;
}

static int bind(lua_State *lua)
{
    Delegate *delegate = class_self(lua, &DELEGATE_CLASS);
    value_function(lua, 2, "the listener");
    unbind(lua);
    append(lua, delegate);
    return 0;
}

// Returns NULL if the single delegate at index 1 is not bound.
static const Binding *push_only_binding(lua_State *lua)
{
    class_self(lua, &DELEGATE_CLASS);
    lua_getiuservalue(lua, 1, SLOT);
    const Binding *binding = push_binding(lua, -1, 1);
    return binding && is_in_force(lua, binding) ? binding : NULL;
}

static int is_bound(lua_State *lua)
{
    lua_pushboolean(lua, push_only_binding(lua) != NULL);
    return 1;
}

static int execute(lua_State *lua)
{
    int argument_count = lua_gettop(lua) - 1;
    const Binding *binding = push_only_binding(lua);
    int top = lua_gettop(lua);
    if (binding)
        call_binding(lua, binding, 2, argument_count, LUA_MULTRET);
    return lua_gettop(lua) - top;
}

static const luaL_Reg DELEGATE_METHODS[] = {
    {"new", delegate_new}, {"Bind", bind},       {"Unbind", unbind},
    {"IsBound", is_bound}, {"Execute", execute}, {NULL},
};

static const luaL_Reg MULTICAST_METHODS[] = {
    {"new", multicast_push_new}, {"Add", add}, {"Remove", remove_one}, {"RemoveAll", remove_all},
    {"Broadcast", broadcast},    {NULL},
};

const ScriptClass DELEGATE_CLASS = {"Delegate", .methods = DELEGATE_METHODS, .slot_count = 1};
const ScriptClass MULTICAST_CLASS = {"MulticastDelegate", .methods = MULTICAST_METHODS,
                                     .slot_count = 1};

int delegate_push_library(lua_State *lua)
{
    return class_push_library(lua, &DELEGATE_CLASS, delegate_new);
}

int multicast_push_library(lua_State *lua)
{
    return class_push_library(lua, &MULTICAST_CLASS, multicast_push_new);
}
