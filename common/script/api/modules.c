#include "common/script/api/modules.h"

#include "common/base/text.h"
#include "common/script/api/arg_check.h"
#include "common/script/runtime/script_files.h"
#include "common/script/runtime/scripts.h"

static Script *find_module(const ScriptHost *host, const File *file)
{
    array_for_each (place, &host->scripts) {
        Script *script = *place;
        if (script->is_module && script->file == file && script->state != SCRIPT_ENDED &&
            !script->is_outdated)
            return script;
    }
    return NULL;
}

Script *module_obtain(lua_State *lua, File *file, Script *user, Error *error)
{
    Script *module = find_module(host_of(lua), file);
    bool ok = true;
    if (!module) {
        module = script_create(host_of(lua), file, ENTITY_NONE);
        module->is_module = true;
        ok = script_load(lua, module, error);
        if (!ok)
            module->state = SCRIPT_ENDED;
    } else if (module->module_value == LUA_NOREF) {
        ok = error_input(error, "%s is required while it is still loading", file->request.path);
    }
    if (user && user != module) {
        files_add(&user->required, file);
        array_for_each (required, &module->required)
            files_add(&user->required, *required);
    }
    return ok ? module : NULL;
}

void module_path(const char *name, char *path, size_t size)
{
    size_t length = strlen(name);
    bool has_ending = length > 4 && text_equal(name + length - 4, ".lua");
    text_format(path, size, "%s%s", name, has_ending ? "" : ".lua");
    if (!has_ending && !strpbrk(name, "/\\"))
        for (size_t i = 0; i < length && path[i]; i++)
            if (path[i] == '.')
                path[i] = '/';
}

int module_require(lua_State *lua)
{
    ScriptHost *host = host_of(lua);
    char path[ASSET_PATH_SIZE + 8];
    module_path(value_text(lua, 1, "the module's name"), path, sizeof path);
    File *file = files_open_path(lua, ASSET_SCRIPT, path, 0, "the module");
    sandbox_charge(lua, (int64_t)host->scripts.count / 4);

    Error error = {0};
    bool was_known = !file->asset || find_module(host, file);
    const Script *module = module_obtain(lua, file, host->current, &error);
    if (module) {
        lua_rawgeti(lua, LUA_REGISTRYINDEX, module->module_value);
        return 1;
    }
    // An error inside the module has its own file and line.
    if (was_known)
        return luaL_error(lua, "%s", error.message);
    lua_pushstring(lua, error.message);
    return lua_error(lua);
}
