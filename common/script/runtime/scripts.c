#include "common/script/runtime/scripts.h"

#include "common/script/runtime/budget.h"
#include "common/script/runtime/script_events.h"

// A BeginPlay may attach a script, whose BeginPlay attaches another. The rest wait their turn.
#define GENERATIONS_MAX 8

lua_State *host_open(ScriptHost *host)
{
    if (!host->sandbox) {
        host->sandbox =
            host->is_savable ? sandbox_create_savable(host->seed) : sandbox_create(host->seed);
        host->lua = sandbox_state(host->sandbox);
        sandbox_set_sim_version(host->sandbox, host->world->sim_version);
        sandbox_set_owner(host->sandbox, host);
        sandbox_set_globals(host->sandbox, host->globals);
    }
    return host->lua;
}

// The scripts are remembered, because a reload may give them something to do.
void host_close(ScriptHost *host)
{
    if (host->sandbox)
        sandbox_destroy(host->sandbox);
    host->sandbox = NULL;
    host->lua = NULL;
    host->coroutines.count = host->moved.count = 0;
    array_for_each (place, &host->scripts) {
        Script *script = *place;
        script->globals = script->module_value = LUA_NOREF;
        if (script->is_module || host->is_over)
            script->state = SCRIPT_ENDED;
    }
}

// One that has stopped counts, because it should revive among the modules that it knew.
static bool may_run_again(ScriptHost *host, const Script *script)
{
    static const char *const CALLBACKS[] = {"Tick", "OnOverlap", "OnHit", "EndPlay", "CheckEnd"};
    if (script->state == SCRIPT_ENDED)
        return false;
    if (script->has_listeners || script->state == SCRIPT_STOPPED)
        return true;
    for (size_t i = 0; i < COUNT_OF(CALLBACKS); i++) {
        if (script_push_callback(host, script, CALLBACKS[i])) {
            lua_pop(host->lua, 1);
            return true;
        }
    }
    // Its character may still be on its way.
    if (character_find(host->world, script->owner))
        return true;
    if (!host->world->physics || !script_push_callback(host, script, "OnContact"))
        return false;
    lua_pop(host->lua, 1);
    return true;
}

void host_close_if_idle(ScriptHost *host)
{
    if (!host->lua || host->has_pending_scripts || host->has_data || host->coroutines.count > 0 ||
        host->pawn_scripts.count > 0)
        return;
    array_for_each (script, &host->scripts)
        if (may_run_again(host, *script))
            return;
    host_close(host);
}

static Script *allocate_script(ScriptHost *host)
{
    if (host->ended_scripts.count > 0)
        return host->ended_scripts.items[--host->ended_scripts.count];
    if (host->scripts_used == host->script_memory.count)
        array_push(&host->script_memory, memory_new(1, sizeof(Script)));
    return host->script_memory.items[host->scripts_used++];
}

Script *script_create(ScriptHost *host, File *file, EntityId owner)
{
    Script *script = allocate_script(host);
    array_free(&script->required);
    array_free(&script->overlaps);
    *script = (Script){file, owner, .globals = LUA_NOREF, .module_value = LUA_NOREF,
                       .generation = script->generation + 1};
    array_push(&host->scripts, script);
    host->has_pending_scripts = true;
    return script;
}

void script_attach(ScriptHost *host, File *file, EntityId owner)
{
    array_for_each (script, &host->scripts)
        if ((*script)->owner == owner && (*script)->file == file)
            return;
    script_create(host, file, owner);
}

static void push_new_globals(lua_State *lua, Script *script)
{
    sandbox_push_environment(lua);
    if (script->owner != ENTITY_NONE) {
        lua_pushliteral(lua, "MyActor");
        host_of(lua)->push_entity(lua, script->owner);
        lua_rawset(lua, -3);
    }
    lua_pushvalue(lua, -1);
    script->globals = luaL_ref(lua, LUA_REGISTRYINDEX);
}

// Called with the script. Compiling is inside the call too, so that it counts against the budget.
static int run_file(lua_State *lua)
{
    Script *script = lua_touserdata(lua, 1);
    Error error = {0};
    push_new_globals(lua, script);
    if (!sandbox_load(lua, script->file->asset, script->file->request.path, -1, &error)) {
        lua_pushstring(lua, error.message);
        return lua_error(lua);
    }
    lua_insert(lua, -2);
    lua_call(lua, 1, 1);
    if (script->is_module) {
        if (lua_isnil(lua, -1))
            lua_pushboolean(lua, true);
        script->module_value = luaL_ref(lua, LUA_REGISTRYINDEX);
    }
    return 0;
}

bool script_load(lua_State *lua, Script *script, Error *error)
{
    if (!script->file->asset)
        return error_input(error, "%s", script->file->failure);
    script->state = SCRIPT_LOADED;
    lua_pushcfunction(lua, run_file);
    lua_pushlightuserdata(lua, script);
    return script_try(lua, script, 1, 0, error);
}

void script_stop(ScriptHost *host, Script *script, const char *message)
{
    if (script->state == SCRIPT_STOPPED || script->state == SCRIPT_ENDED)
        return;
    script->state = SCRIPT_STOPPED;
    host->has_pending_scripts = true;
    script_events_add_failure(host, script->file->request.path, message);
}

void script_end(ScriptHost *host, Script *script)
{
    if (script->state == SCRIPT_PLAYING && script_push_global(host, script, "EndPlay"))
        script_call(host->lua, script, 0, 0);
    script->state = SCRIPT_ENDED;
    host->has_pending_scripts = true;
}

static void apply_generation(ScriptHost *host)
{
    size_t count = host->scripts.count;
    for (size_t i = 0; i < count; i++) {
        Script *script = host->scripts.items[i];
        Error error = {0};
        if (script->state != SCRIPT_ENDED && entity_is_gone(host->world, script->owner))
            script_end(host, script);
        else if (script->state == SCRIPT_ATTACHED && !script_load(host_open(host), script, &error))
            script_stop(host, script, error.message);
    }
    for (size_t i = 0; i < count; i++) {
        Script *script = host->scripts.items[i];
        if (script->state != SCRIPT_LOADED || script->is_module)
            continue;
        script->state = SCRIPT_PLAYING;
        if (script_push_callback(host, script, "BeginPlay"))
            script_call(host->lua, script, 0, 0);
    }
}

static void sweep(ScriptHost *host)
{
    size_t kept = 0;
    array_for_each (place, &host->scripts) {
        Script *script = *place;
        if (!script_is_live(script) && script->globals != LUA_NOREF) {
            luaL_unref(host->lua, LUA_REGISTRYINDEX, script->globals);
            script->globals = LUA_NOREF;
        }
        if (script->state != SCRIPT_ENDED) {
            host->scripts.items[kept++] = script;
            continue;
        }
        if (host->lua)
            luaL_unref(host->lua, LUA_REGISTRYINDEX, script->module_value);
        array_push(&host->ended_scripts, script);
    }
    host->scripts.count = kept;
}

void scripts_apply_pending(ScriptHost *host)
{
    for (int i = 0; i < GENERATIONS_MAX && host->has_pending_scripts; i++) {
        host->has_pending_scripts = false;
        apply_generation(host);
        sweep(host);
    }
}

void scripts_free(ScriptHost *host)
{
    array_for_each (script, &host->script_memory) {
        array_free(&(*script)->required);
        array_free(&(*script)->overlaps);
        free(*script);
    }
    array_free(&host->script_memory);
}

bool script_push_global(ScriptHost *host, const Script *script, const char *name)
{
    if (script->globals == LUA_NOREF)
        return false;
    lua_rawgeti(host->lua, LUA_REGISTRYINDEX, script->globals);
    lua_pushstring(host->lua, name);
    bool exists = lua_rawget(host->lua, -2) != LUA_TNIL;
    lua_replace(host->lua, -2);
    if (!exists)
        lua_pop(host->lua, 1);
    return exists;
}

bool script_push_callback(ScriptHost *host, const Script *script, const char *name)
{
    return script->state == SCRIPT_PLAYING && script_is_active(host, script) &&
           script_push_global(host, script, name);
}

bool script_try(lua_State *lua, Script *script, int argument_count, int result_count, Error *error)
{
    ScriptHost *host = host_of(lua);
    ScriptSlice slice = slice_begin(host, script);
    bool ok = sandbox_call(lua, argument_count, result_count, error);
    if (!ok && !slice.outer)
        slice_is_at_fault(lua, &slice, error);
    budget_spend(host, script, slice_end(host, &slice));
    return ok;
}

bool script_call(lua_State *lua, Script *script, int argument_count, int result_count)
{
    ScriptHost *host = host_of(lua);
    Error error;
    ScriptSlice slice = slice_begin(host, script);
    bool ok = sandbox_call(lua, argument_count, result_count, &error);
    if (!ok && slice_is_at_fault(lua, &slice, &error))
        script_stop(host, script, error.message);
    budget_spend(host, script, slice_end(host, &slice));
    return ok;
}

void scripts_end_all(ScriptHost *host)
{
    // In reverse, so that the scenario's EndPlay runs last.
    for (size_t i = host->scripts.count; i-- > 0;)
        script_end(host, host->scripts.items[i]);
    host->is_over = true;
    host_close(host);
}
