#include "common/base/text.h"
#include "common/script/api/globals.h"
#include "common/script/api/world.h"
#include "common/script/budget.h"
#include "common/script/files.h"
#include "common/script/params.h"
#include "common/script/script_events.h"
#include "common/script/scripts.h"
#include "common/script/step.h"

lua_State *host_open(ScriptHost *host)
{
    if (!host->sandbox) {
        host->sandbox = sandbox_create(host->seed);
        host->lua = sandbox_state(host->sandbox);
        sandbox_set_sim_version(host->sandbox, host->world->sim_version);
        sandbox_set_owner(host->sandbox, host);
        sandbox_set_globals(host->sandbox, SCRIPT_GLOBALS);
    }
    return host->lua;
}

// The scripts are remembered, because a reload may give them something to do.
static void host_close(ScriptHost *host)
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
    return false;
}

void host_close_if_idle(ScriptHost *host)
{
    if (!host->lua || host->is_unsettled || host->has_data || host->coroutines.count > 0 ||
        host->pawn_scripts.count > 0)
        return;
    array_for_each (script, &host->scripts)
        if (may_run_again(host, *script))
            return;
    host_close(host);
}

static bool call_build(ScriptHost *host, Script *scenario, Error *error)
{
    const char *path = scenario->file->request.path;
    if (!script_push_global(host, scenario, "Build"))
        return error_input(error, "%s: a scenario needs a function Build(World, seed, params)",
                           path);
    world_object_push(host->lua);
    lua_pushinteger(host->lua, host->seed);
    params_adopt_declarations(host->lua, scenario);
    params_push(host->lua);
    if (!script_try(host->lua, scenario, 3, 0, error))
        return false;
    return host->world->scene.starts.count > 0 ||
           error_input(error, "%s: Build must call World:AddStart, to say where a pawn starts",
                       path);
}

// Runs the scenario's file, which is the host's first script.
static bool load_scenario(ScriptHost *host, const char *path, Error *error)
{
    AssetRequest request = {ASSET_SCRIPT};
    if (!TEXT_COPY(request.path, path))
        return error_input(error, "%s: the name is too long", path);
    Script *scenario = script_create(host, files_open(host, &request), ENTITY_NONE);
    host->budget = (Budget){.total = INT64_MAX, .for_each_call = SANDBOX_BUILD_BUDGET};
    host->is_building = true;
    return script_load(host_open(host), scenario, error);
}

static bool build(ScriptHost *host, const char *path, Error *error)
{
    bool ok = load_scenario(host, path, error) && call_build(host, host->scripts.items[0], error);
    host->is_building = false;
    return ok;
}

static ScriptHost *host_create(World *world, const ScenarioCall *call)
{
    ScriptHost *host = memory_new(1, sizeof *host);
    *host = (ScriptHost){world, call->supply, call->seed};
    for (size_t i = 0; i < call->param_count; i++) {
        array_push(&host->params, text_duplicate(call->params[i].key));
        array_push(&host->params, text_duplicate(call->params[i].value));
    }
    step_listen(host);
    return host;
}

bool script_read_declarations(const ScenarioCall *call, ParamDeclarations *declarations,
                              DeclarationFault *fault, Error *error)
{
    Scene scene;
    scene_init(&scene);
    World *world = world_create(&scene);
    ScriptHost *host = host_create(world, call);
    bool ok = load_scenario(host, call->path, error);
    if (host->lua)
        *declarations = params_read_declarations(host->lua, host->scripts.items[0], fault);
    script_host_destroy(host);
    world_destroy(world);
    return ok;
}

ScriptHost *script_host_create(World *world, const ScenarioCall *call, Error *error)
{
    ScriptHost *host = host_create(world, call);
    if (!build(host, call->path, error)) {
        script_host_destroy(host);
        return NULL;
    }
    // SetGoal refuses a size of zero.
    if (world->scene.goal_size_cm.x == 0)
        world->goal_ends = world->rewards_progress = false;
    host->build_instructions = host->budget.spent;
    budget_renew(host, SANDBOX_BUILD_BUDGET);
    scripts_settle(host);
    host->build_instructions += host->budget.spent;
    host_close_if_idle(host);
    world_seal(world);
    return host;
}

void script_host_destroy(ScriptHost *host)
{
    if (!host)
        return;
    step_stop_listening(host);
    host_close(host);
    scripts_free(host);
    files_free(host);
    array_for_each (text, &host->params)
        free(*text);
    array_free(&host->params);
    param_declarations_free(&host->declarations);
    array_free(&host->pawn_scripts);
    array_free(&host->coroutines);
    array_free(&host->orders);
    array_free(&host->moved);
    actor_tree_free(&host->actor_tree);
    free(host->failure);
    free(host);
}

int64_t script_host_build_instructions(const ScriptHost *host)
{
    return host->build_instructions;
}

void script_host_end(ScriptHost *host)
{
    // Backward, so that the scenario has the last word.
    for (size_t i = host->scripts.count; i-- > 0;)
        script_end(host, host->scripts.items[i]);
    host->is_over = true;
    host_close(host);
}

bool script_host_is_over_memory(ScriptHost *host)
{
    return host->sandbox && sandbox_is_over_memory(host->sandbox);
}

void script_host_halt_for_memory(ScriptHost *host)
{
    char message[128];
    TEXT_FORMAT(message, "the scripts keep more than %zu MiB of memory, so all have been stopped",
                SANDBOX_SOFT_MEMORY_BYTES >> 20);
    script_events_add_failure(host, host->files.items[0]->request.path, message);
    host->is_over = true;
    host_close(host);
}

void script_host_prefetch(const ScriptHost *host)
{
    __builtin_prefetch(&host->sandbox);
    __builtin_prefetch(&host->orders);
}

void script_host_prefetch_orders(const ScriptHost *host)
{
    if (host->orders.count > 0)
        memory_prefetch(host->orders.items, sizeof *host->orders.items);
}

const char *script_lua_version(void)
{
    return sandbox_lua_version();
}

bool script_check_syntax(const char *path, Span source, Error *error)
{
    return sandbox_check_syntax(path, source, error);
}
