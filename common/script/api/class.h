// C types as Lua sees them. A class costs a Lua state nothing until its first object is made, and
// its members are looked up in these tables, so scripts cannot change them for one another.
#pragma once

#include "common/script/runtime/runtime.h"

// Each list ends with a NULL name, and may be NULL.
typedef struct ScriptClass {
    const char *name;
    const struct ScriptClass *base;
    const luaL_Reg *methods;
    const luaL_Reg *fields; // each is called with the object and the key
    const luaL_Reg *metamethods;
    int slot_count;                // of Lua values that an object holds
    const luaL_Reg *added_methods; // since sim_version 1, whose scripts do not see them
} ScriptClass;

// Pushes a new object, and returns its bytes for the caller to fill.
void *class_push_new(lua_State *lua, const ScriptClass *class, size_t size);
// Pushes the class's only object, and makes it if need be.
void class_push_only(lua_State *lua, const ScriptClass *class);
// Pushes a table of the methods, which can be called in place of `new`.
int class_push_library(lua_State *lua, const ScriptClass *class, lua_CFunction new);

// Returns NULL unless the value is of that class, or of one that is based on it.
void *class_test(lua_State *lua, int index, const ScriptClass *class);
// The same, but raises an error that names `what`.
void *class_check(lua_State *lua, int index, const ScriptClass *class, const char *what);
// For a method's first argument.
void *class_self(lua_State *lua, const ScriptClass *class);

// The value's class, or else its Lua type.
const char *class_name_of(lua_State *lua, int index);

// Pushes what the object at `index` holds in a slot. If that is nil, `make` first fills it.
void class_push_slot(lua_State *lua, int index, int slot, lua_CFunction make);
