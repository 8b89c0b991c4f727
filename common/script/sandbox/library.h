// The standard libraries as scripts see them: a list of what is allowed, each entry with its cost.
// An environment gets a library, or a global function, when it first uses it.
#pragma once

#include "common/script/sandbox/state.h"

typedef struct Builtin {
    const char *name;       // NULL ends a list
    lua_CFunction function; // NULL for Lua's own
    int cost;               // beyond one for each argument and result
    bool reads_text;        // so that it also costs by the length of its arguments
    lua_CFunction stock;    // Lua's own function of that name, found once in each process
} Builtin;

typedef struct Library {
    const char *name;
    lua_CFunction open_stock;
    Builtin *builtins;
    void (*add_constants)(lua_State *lua); // to the table on top; may be NULL
} Library;

extern const Library LIBRARY_BASE, LIBRARY_COROUTINE, LIBRARY_MATH, LIBRARY_STRING,
    LIBRARY_STRING_METATABLE, LIBRARY_TABLE, LIBRARY_UTF8;

// For each global function.
#define LIBRARY_ENVIRONMENT_INDEX lua_upvalueindex(2)

void library_install(lua_State *lua);
void library_push(lua_State *lua, const Library *library);
// Within a builtin, runs Lua's own function of the same name on the same stack.
int library_call_stock(lua_State *lua);
// Charges for reading each string among the arguments.
void library_charge_for_text(lua_State *lua);
// If the value at `index` is an environment, gives it every global that it has not used yet and
// takes its metatable away, so that it can be inspected like any table.
void library_complete_environment(lua_State *lua, int index);

// What `#` gives, with metamethods.
lua_Integer library_length(lua_State *lua, int index);
int library_next(lua_State *lua);
int library_pairs(lua_State *lua);
// Pushes what stands for the address of the value at `index`: a number in order of first asking.
const char *library_push_label(lua_State *lua, int index);

int library_find(lua_State *lua);
int library_match(lua_State *lua);
int library_gmatch(lua_State *lua);
int library_gsub(lua_State *lua);
