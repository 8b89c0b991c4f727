#include "server/scenario/describe.h"

#include <math.h>

#include "common/base/text.h"
#include "common/config/completion.h"
#include "proto/control/scenario_options.h"
#include "server/core/world_runner.h"
#include "server/scenario/folder_params.h"
#include "server/scenario/scenario_registry.h"
#include "server/scenario/shipped_scenarios.h"

static const char *const TYPE_NAMES[] = {[PARAM_SWITCH] = "switch",
                                         [PARAM_INTEGER] = "integer",
                                         [PARAM_NUMBER] = "number",
                                         [PARAM_TEXT] = "text"};

static json_t *bound_json(double bound)
{
    if (!isfinite(bound))
        return json_null();
    return bound == floor(bound) && fabs(bound) < 0x1p53 ? json_integer((json_int_t)bound)
                                                         : json_real(bound);
}

static json_t *buttons_json(const ButtonSet *buttons)
{
    json_t *list = json_array();
    for (const ButtonDef *each = buttons->items; each < buttons->items + buttons->count; each++)
        json_array_append_new(list, json_pack("{ss ss ss}", "name", each->name, "key", each->key,
                                              "help", each->help));
    return list;
}

// Adds what Build declares with the default parameters and seed 0.
static void describe_world(const Scenario *scenario, json_t *description)
{
    char params[SETTINGS_SIZE] = "{}";
    WorldRunner world_runner = {0};
    Error error;
    bool was_built =
        param_rules_apply(scenario->param_rules, scenario->name, params, &error) &&
        world_runner_build(&world_runner, &(WorldDef){scenario, .params = params}, &error);
    json_object_set_new(description, "buttons",
                        was_built ? buttons_json(&world_runner.world->buttons) : json_null());
    json_object_set_new(description, "observations",
                        was_built ? observation_set_to_json(&world_runner.world->observations)
                                  : json_null());
    json_object_set_new(description, "build_error",
                        was_built ? json_null() : json_string(error.message));
    world_runner_free(&world_runner);
}

static json_t *describe(const Scenario *scenario, bool builds)
{
    const ParamRules *rules = scenario->param_rules;
    json_t *parameters = json_object(), *use;
    array_for_each (each, &rules->declared)
        json_object_set_new(parameters, each->name,
                            json_pack("{ss so so so ss}", "type", TYPE_NAMES[each->type], "default",
                                      param_value(each, each->default_value), "min",
                                      bound_json(each->min), "max", bound_json(each->max), "help",
                                      each->help));
    const char *name;
    json_object_foreach(rules->uses.names, name, use)
    {
        if (param_uses_reads(&rules->uses, name) && !json_object_get(parameters, name) &&
            text_is_printable(name, strlen(name)))
            json_object_set_new(
                parameters, name,
                json_pack("{ss? sn sn sn ss}", "type",
                          param_uses_is_switch(&rules->uses, name) ? "switch" : NULL, "default",
                          "min", "max", "help", ""));
    }
    json_t *description = json_pack("{ss sb so}", "name", scenario->name, "declares_parameters",
                                    rules->declared.count > 0, "parameters", parameters);
    if (builds)
        describe_world(scenario, description);
    return description;
}

json_t *describe_shipped_scenarios(void)
{
    json_t *list = json_array();
    const Scenario *scenario;
    for (size_t i = 0; (scenario = scenario_shipped_at(i)); i++)
        json_array_append_new(list, describe(scenario, true));
    return list;
}

static json_t *describe_file(const char *file, bool builds, Error *error)
{
    FileCache cache = {0};
    Scenario scenario = scenario_from_file(file, &cache);
    ParamRules rules = folder_params_read(&cache, scenario.path, "");
    scenario.param_rules = &rules;
    *error = rules.failure;
    json_t *description = error->kind == ERROR_NONE ? describe(&scenario, builds) : NULL;
    param_rules_free(&rules);
    file_cache_free(&cache);
    return description;
}

static json_t *find_and_describe(const char *scenario, bool builds, Error *error)
{
    Path file;
    if (scenario_is_path(scenario))
        return scenario_find_file(scenario, &file, error) ? describe_file(file.text, builds, error)
                                                          : NULL;
    const Scenario *shipped = scenario_registry_find(&(ScenarioRegistry){0}, scenario, error);
    if (shipped)
        return describe(shipped, builds);
    return scenario_find_folder_by_name(scenario, &file) ? describe_file(file.text, builds, error)
                                                         : NULL;
}

json_t *describe_scenario(const char *scenario, Error *error)
{
    return find_and_describe(scenario, true, error);
}

// Whether the script has the file's path in quotes, or its name as `require` takes it.
static bool names_file(const char *script, const char *path)
{
    char quoted[ASSET_PATH_SIZE + 2];
    TEXT_FORMAT(quoted, "\"%s\"", path);
    if (strstr(script, quoted))
        return true;
    TEXT_FORMAT(quoted, "\"%.*s\"", (int)strcspn(path, "."), path);
    char *slash = strchr(quoted, '/');
    if (slash)
        *slash = '.';
    return slash && strstr(script, quoted);
}

// NOLINTNEXTLINE(misc-no-recursion): each shipped file is visited once
static void add_source(json_t *files, const char *path)
{
    const char *text = scenario_shipped_text(path), *other;
    json_object_set_new(files, path, json_string(text));
    for (size_t i = 0; (other = scenario_shipped_file_at(i)); i++)
        if (!json_object_get(files, other) && names_file(text, other))
            add_source(files, other);
}

json_t *describe_source(const char *name, Error *error)
{
    const Scenario *scenario = scenario_shipped(name);
    if (!scenario) {
        error_set(error, ERROR_INPUT,
                  "no shipped scenario is named '%s'. See: simtrace scenario list", name);
        return NULL;
    }
    json_t *files = json_object();
    add_source(files, scenario->path);
    return files;
}

void describe_complete(int count, char *const *words)
{
    const char *typed = words[count - 1], *scenario = SCENARIO_DEFAULT, *name;
    if (text_equal(words[count - 2], "--scenario")) {
        // With no candidate, the shell completes a path.
        for (size_t i = 0; scenario_shipped_at(i); i++)
            completion_offer(typed, scenario_shipped_at(i)->name, "");
        return;
    }
    for (int i = 0; i < count - 2; i++) {
        if (text_equal(words[i], "--scenario"))
            scenario = words[i + 1];
        else if (strncmp(words[i], "--scenario=", strlen("--scenario=")) == 0)
            scenario = strchr(words[i], '=') + 1;
    }
    json_t *description = find_and_describe(scenario, false, &(Error){0}), *parameter;
    json_object_foreach(json_object_get(description, "parameters"), name, parameter)
    {
        char assignment[PARAM_NAME_SIZE + 1];
        TEXT_FORMAT(assignment, "%s=", name);
        completion_offer(typed, assignment, json_string_value(json_object_get(parameter, "help")));
    }
    json_decref(description);
}
