#include "server/scenario/study_scenario_copy.h"

#include <inttypes.h>

#include "common/asset/asset_cache.h"
#include "common/base/text.h"
#include "proto/control/scenario_options.h"
#include "proto/messages/script_event_format.h"
#include "server/core/world_runner.h"
#include "server/scenario/asset_preload.h"
#include "server/scenario/folder_params.h"
#include "server/scenario/scenario_registry.h"
#include "server/scenario/shipped_scenarios.h"

static bool build_world(const Scenario *scenario, const char *params, int64_t seed, Error *error)
{
    WorldRunner world_runner;
    bool ok = world_runner_build(&world_runner, &(WorldDef){scenario, NULL, seed, params}, error);
    for (size_t i = 0; ok && i < world_runner.world->script_events.count; i++) {
        const ScriptEvent *note = &world_runner.world->script_events.items[i];
        ok = !text_equal(note->name, SCRIPT_EVENT_ERROR) ||
             !script_event_describe(note->name, note->data, error->message, sizeof error->message);
    }
    world_runner_free(&world_runner);
    return ok || error_input(error, "seed %" PRId64 " cannot be played: %s", seed, error->message);
}

static bool build_worlds(Study *study, const Scenario *scenario, Error *error)
{
    TEXT_COPY(study->setup.scenario, scenario->name);
    TEXT_COPY(study->scenario_path, scenario->path);
    bool ok = param_rules_apply(scenario->param_rules, scenario->name, study->setup.params, error);
    array_for_each (seed, &study->seeds)
        ok = ok && build_world(scenario, study->setup.params, *seed, error);
    array_for_each (seed, &study->practice_seeds)
        ok = ok && build_world(scenario, study->setup.params, *seed, error);
    return ok;
}

static bool copy_shipped(Study *study, const Scenario *scenario, Error *error)
{
    for (size_t i = 0; scenario_shipped_file_at(i); i++) {
        AssetRequest request = {ASSET_SCRIPT};
        TEXT_COPY(request.path, scenario_shipped_file_at(i));
        Asset *asset = scenario->supply.open(scenario->supply.context, &request, error);
        array_push(&study->files, (StudyFile){request, asset_hold(asset)});
    }
    return build_worlds(study, scenario, error);
}

// Besides the files that the worlds were built from, it takes those that their scripts name.
static bool copy_folder(Study *study, const char *file, Error *error)
{
    FileCache cache = {0};
    Scenario scenario = scenario_from_file(file, &cache);
    // With a file cache of its own, so that the study keeps no file that was only searched.
    FileCache searched = {cache.folder};
    ParamRules rules = folder_params_read(&searched, scenario.path, study->setup.params);
    file_cache_free(&searched);
    scenario.param_rules = &rules;
    bool ok = build_worlds(study, &scenario, error);
    param_rules_free(&rules);
    asset_preload_read_named_files(&cache);
    array_for_each (kept, &cache.files)
        if (kept->newest)
            array_push(&study->files, (StudyFile){kept->request, asset_hold(kept->newest)});
    file_cache_free(&cache);
    return ok;
}

static bool copy_scenario(Study *study, const char *name, const char *study_file, Error *error)
{
    const Scenario *shipped = scenario_shipped(*name ? name : SCENARIO_DEFAULT);
    if (shipped)
        return copy_shipped(study, shipped, error);
    Path given, file;
    int folder_length = name[0] == '/' ? 0 : (int)(strrchr(study_file, '/') + 1 - study_file);
    TEXT_FORMAT(given.text, "%.*s%s", folder_length, study_file, name);
    if (scenario_find_file(given.text, &file, error))
        return copy_folder(study, file.text, error);
    Array(const char *) names = {0};
    for (size_t i = 0; scenario_shipped_at(i); i++)
        array_push(&names, scenario_shipped_at(i)->name);
    array_push(&names, "the path from this file to a Lua file or its folder");
    array_push(&names, NULL);
    char choices[256];
    text_alternatives(choices, sizeof choices, names.items);
    array_free(&names);
    return error_input(error, "there is no scenario '%s'. Use %s", name, choices);
}

bool study_copy_scenario(StudyDraft *draft, const char *file, Error *error)
{
    draft->study.sim_version = SIM_VERSION;
    draft->study.render_version = RENDER_VERSION;
    if (copy_scenario(&draft->study, draft->scenario.text, file, error))
        return true;
    int32_t line = MAX(draft->scenario_line, 1);
    for (size_t i = 0; i < draft->set_count; i++)
        if (params_error_is_about(error, draft->sets[i].key))
            line = draft->sets[i].line;
    error_set(error, ERROR_INPUT, "%s:%d: %s", file, line, error->message);
    text_make_printable(error->message);
    return false;
}
