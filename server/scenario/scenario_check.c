#include "server/scenario/scenario_check.h"

#include "common/base/text.h"
#include "proto/messages/script_event_format.h"
#include "server/core/world_runner.h"
#include "server/scenario/asset_preload.h"
#include "server/scenario/folder_params.h"

static void warn(ScenarioCheck *check, const char *text)
{
    char printable[ERROR_MESSAGE_MAX];
    TEXT_COPY(printable, text);
    text_make_printable(printable);
    json_array_append_new(check->warnings, json_string(printable));
}

static void add_fault(ScenarioCheck *check, const char *text)
{
    if (check->faults++ == 0)
        error_set(&check->error, ERROR_INPUT, "%s", text);
    warn(check, text);
}

static void find_faults(ScenarioCheck *check, const WorldRunner *world_runner)
{
    char text[ERROR_MESSAGE_MAX];
    array_for_each (note, &world_runner->world->script_events)
        if (text_equal(note->name, SCRIPT_EVENT_ERROR) &&
            script_event_describe(note->name, note->data, text, sizeof text))
            add_fault(check, text);
    array_for_each (file, &check->cache.files) {
        if (file->is_preloaded)
            continue;
        array_for_each (warning, &file->notes.warnings)
            warn(check, *warning);
        // One that only running worlds ask for.
        Error error;
        if (file->newest && file->newest->kind == ASSET_SCRIPT &&
            !asset_set_find(&world_runner->assets, file->newest->id) &&
            !script_check_syntax(file->request.path, bytes_span(&file->newest->bytes), &error))
            add_fault(check, error.message);
    }
}

void scenario_check_run(ScenarioCheck *check)
{
    check->warnings = json_array();
    file_cache_read_changes(&check->cache);
    check->param_rules = folder_params_read(&check->cache, check->path, check->params);
    TEXT_COPY(check->stored_params, check->params);
    if (!param_rules_apply(&check->param_rules, check->name, check->stored_params, &check->error))
        return;
    Scenario scenario = {.supply = {&check->cache, file_cache_open_newest}};
    TEXT_COPY(scenario.path, check->path);
    WorldRunner world_runner;
    check->was_built = world_runner_build(
        &world_runner, &(WorldDef){&scenario, .params = check->stored_params}, &check->error);
    if (check->was_built)
        find_faults(check, &world_runner);
    world_runner_free(&world_runner);
    asset_preload_read_named_files(&check->cache);
}

void scenario_check_free(ScenarioCheck *check)
{
    file_cache_free(&check->cache);
    param_rules_free(&check->param_rules);
    json_decref(check->warnings);
}
