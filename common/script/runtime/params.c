#include "common/script/runtime/params.h"

#include <inttypes.h>
#include <math.h>
#include <strings.h>

#include "common/base/text.h"

#define DECLARATIONS_MAX 32
#define NAME_BYTES "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char *const KEYS[] = {"Default", "Min", "Max", "Help", NULL};

const ParamDeclaration *param_declarations_find(const ParamDeclarations *declarations,
                                                const char *name)
{
    array_for_each (declaration, declarations)
        if (text_equal(declaration->name, name))
            return declaration;
    return NULL;
}

void param_declarations_free(ParamDeclarations *declarations)
{
    array_for_each (declaration, declarations) {
        free(declaration->default_value);
        free(declaration->help);
    }
    array_free(declarations);
}

// Reading declarations. These use no metamethod, and leave what they push for the caller to pop.

static int push_field(lua_State *lua, int table, const char *key)
{
    lua_pushstring(lua, key);
    return lua_rawget(lua, table);
}

// Returns NULL unless the top of the stack is a text that fits on a line.
static const char *printable_text(lua_State *lua)
{
    size_t length = 0;
    const char *text = lua_type(lua, -1) == LUA_TSTRING ? lua_tolstring(lua, -1, &length) : NULL;
    return text && text_is_printable(text, length) ? text : NULL;
}

static bool check_keys(lua_State *lua, int entry, Error *error)
{
    lua_Integer count = sandbox_push_keys(lua, entry);
    for (lua_Integer i = 1; i <= count; i++, lua_pop(lua, 1)) {
        lua_rawgeti(lua, -1, i);
        const char *key = printable_text(lua);
        if (!key || text_index(KEYS, key) < 0)
            return error_input(error, "has %s%s. The keys are Default, Min, Max and Help",
                               key ? "the key " : "a value without a key", key ? key : "");
    }
    return true;
}

// With the 15 digits that are stored, so that a default at a bound stays within it.
static double write_number(double number, char text[32])
{
    text_format(text, 32, "%.15g", number);
    if (!strpbrk(text, ".en"))
        text_format(text, 32, "%.1f", number);
    return strtod(text, NULL);
}

static bool read_default(lua_State *lua, int entry, ParamDeclaration *declaration, Error *error)
{
    char number[32];
    const char *text = number;
    int type = push_field(lua, entry, "Default");
    if (type == LUA_TBOOLEAN) {
        declaration->type = PARAM_SWITCH;
        text = lua_toboolean(lua, -1) ? "true" : "false";
    } else if (lua_isinteger(lua, -1)) {
        declaration->type = PARAM_INTEGER;
        TEXT_FORMAT(number, "%" PRId64, (int64_t)lua_tointeger(lua, -1));
    } else if (type == LUA_TNUMBER && isfinite(write_number(lua_tonumber(lua, -1), number))) {
        declaration->type = PARAM_NUMBER;
    } else if ((text = printable_text(lua))) {
        declaration->type = PARAM_TEXT;
    } else {
        return error_input(error,
                           "needs a Default: true, false, a finite number or a line of text");
    }
    declaration->default_value = text_duplicate(text);
    return true;
}

static bool read_bound(lua_State *lua, int entry, const char *key, ParamType type, double *bound,
                       Error *error)
{
    if (push_field(lua, entry, key) == LUA_TNIL)
        return true;
    if (type != PARAM_INTEGER && type != PARAM_NUMBER)
        return error_input(error, "has a %s, but its Default is not a number", key);
    if (lua_type(lua, -1) != LUA_TNUMBER || isnan(lua_tonumber(lua, -1)))
        return error_input(error, "has a %s that is not a number", key);
    *bound = lua_tonumber(lua, -1);
    if (type == PARAM_NUMBER)
        *bound = write_number(*bound, (char[32]){0});
    return true;
}

static bool read_entry(lua_State *lua, int entry, ParamDeclaration *declaration, Error *error)
{
    if (!lua_istable(lua, entry))
        return error_input(error, "must be a table, such as { Default = 4 }");
    if (!check_keys(lua, entry, error) || !read_default(lua, entry, declaration, error) ||
        !read_bound(lua, entry, "Min", declaration->type, &declaration->min, error) ||
        !read_bound(lua, entry, "Max", declaration->type, &declaration->max, error))
        return false;
    double value = declaration->type == PARAM_TEXT ? 0 : strtod(declaration->default_value, NULL);
    if (value < declaration->min || value > declaration->max)
        return error_input(error, "has a Default that is not between its Min and its Max");
    const char *help = push_field(lua, entry, "Help") == LUA_TNIL ? "" : printable_text(lua);
    if (!help)
        return error_input(error, "has a Help that is not a line of text");
    declaration->help = text_duplicate(help);
    return true;
}

// The key is on top of the stack.
static bool read_named_entry(lua_State *lua, int table, ParamDeclarations *declarations,
                             DeclarationFault *fault)
{
    Error *error = &fault->error;
    const char *name = printable_text(lua);
    if (!name || !name[0] || name[strspn(name, NAME_BYTES)] || !TEXT_COPY(fault->name, name)) {
        fault->name[0] = '\0';
        return error_input(error,
                           "each key of Params must be a name of up to %d letters, digits and _, "
                           "as in size = { Default = 4 }",
                           PARAM_NAME_SIZE - 1);
    }
    if (declarations->count == DECLARATIONS_MAX)
        return error_input(error, "Params may have %d entries", DECLARATIONS_MAX);
    array_push(declarations, (ParamDeclaration){.min = -INFINITY, .max = INFINITY});
    ParamDeclaration *declaration = &declarations->items[declarations->count - 1];
    TEXT_COPY(declaration->name, name);
    lua_rawget(lua, table);
    return read_entry(lua, lua_gettop(lua), declaration, error) ||
           error_input(error, "Params.%s %s", declaration->name, error->message);
}

// The answer does not depend on the order of lua_next.
static bool resembles_declaration(lua_State *lua, int table)
{
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        if (!lua_istable(lua, -1))
            continue;
        for (lua_pushnil(lua); lua_next(lua, -2);) {
            lua_pop(lua, 1);
            const char *key = printable_text(lua);
            for (size_t i = 0; key && KEYS[i]; i++)
                if (strcasecmp(key, KEYS[i]) == 0)
                    return true;
        }
    }
    return false;
}

ParamDeclarations params_read_declarations(lua_State *lua, const Script *scenario,
                                           DeclarationFault *fault)
{
    ParamDeclarations declarations = {0};
    *fault = (DeclarationFault){0};
    if (scenario->globals == LUA_NOREF || !lua_checkstack(lua, LUA_MINSTACK))
        return declarations;
    int top = lua_gettop(lua), table = top + 2, keys = top + 3;
    lua_rawgeti(lua, LUA_REGISTRYINDEX, scenario->globals);
    lua_Integer count =
        push_field(lua, top + 1, "Params") == LUA_TTABLE ? sandbox_push_keys(lua, table) : 0;
    for (lua_Integer i = 1; i <= count; i++, lua_settop(lua, keys)) {
        lua_rawgeti(lua, keys, i);
        if (!read_named_entry(lua, table, &declarations, fault)) {
            param_declarations_free(&declarations);
            fault->resembles_declaration = resembles_declaration(lua, table);
            break;
        }
    }
    lua_settop(lua, top);
    return declarations;
}

void params_adopt_declarations(lua_State *lua, const Script *script)
{
    ScriptHost *host = host_of(lua);
    if (!rule_params_are_declared(host->world->sim_version) ||
        script->file != host->files.items[0] || script->is_module || script->owner != ENTITY_NONE)
        return;
    ParamDeclarations declarations = params_read_declarations(lua, script, &(DeclarationFault){0});
    if (declarations.count == 0)
        return;
    param_declarations_free(&host->declarations);
    host->declarations = declarations;
}

// Values

static void set_param(lua_State *lua, const char *name, const char *text)
{
    const ParamDeclaration *declaration =
        param_declarations_find(&host_of(lua)->declarations, name);
    bool is_text = declaration && declaration->type == PARAM_TEXT;
    int64_t integer;
    double number;
    // A reload can declare a switch that was given as a number, and in Lua 0 is true.
    if (declaration && declaration->type == PARAM_SWITCH && text_to_double(text, &number))
        lua_pushboolean(lua, number != 0);
    else if (!is_text && text_to_int(text, &integer))
        lua_pushinteger(lua, integer);
    else if (!is_text && text_to_double(text, &number))
        lua_pushnumber(lua, number);
    else if (!is_text && (text_equal(text, "true") || text_equal(text, "false")))
        lua_pushboolean(lua, text[0] == 't');
    else
        lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
}

void params_push(lua_State *lua)
{
    const ScriptHost *host = host_of(lua);
    lua_newtable(lua);
    array_for_each (declaration, &host->declarations)
        set_param(lua, declaration->name, declaration->default_value);
    for (size_t i = 0; i < host->params.count; i += 2)
        set_param(lua, host->params.items[i], host->params.items[i + 1]);
}
