#include "common/script/host.h"

#include "common/base/text.h"
#include "common/script/api/actor.h"
#include "common/script/api/globals.h"
#include "common/script/api/world.h"
#include "common/script/host_state.h"
#include "common/script/runtime/budget.h"
#include "common/script/runtime/params.h"
#include "common/script/runtime/script_events.h"
#include "common/script/runtime/script_files.h"
#include "common/script/runtime/scripts.h"
#include "common/script/step.h"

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
    *host = (ScriptHost){world,
                         call->supply,
                         call->seed,
                         .globals = SCRIPT_GLOBALS,
                         .push_entity = entity_push,
                         .is_savable = call->is_savable};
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
    scripts_apply_pending(host);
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
    script_host_free_members(host);
    free(host);
}

int64_t script_host_build_instructions(const ScriptHost *host)
{
    return host->build_instructions;
}

void script_host_end(ScriptHost *host)
{
    scripts_end_all(host);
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
