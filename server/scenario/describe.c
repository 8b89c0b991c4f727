#include "server/scenario/describe.h"

#include <math.h>

#include "common/base/text.h"
#include "common/config/completion.h"
#include "proto/control/scenario_options.h"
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

static json_t *describe(const char *scenario_name, const ParamRules *rules)
{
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
    return json_pack("{ss sb so}", "name", scenario_name, "declares_parameters",
                     rules->declared.count > 0, "parameters", parameters);
}

json_t *describe_shipped_scenarios(void)
{
    json_t *list = json_array();
    const Scenario *scenario;
    for (size_t i = 0; (scenario = scenario_shipped_at(i)); i++)
        json_array_append_new(list, describe(scenario->name, scenario->param_rules));
    return list;
}

static json_t *describe_file(const char *file, Error *error)
{
    const char *slash = strrchr(file, '/');
    FileCache cache = {0};
    TEXT_FORMAT(cache.folder.text, "%.*s", (int)MAX(slash - file, 1), file);
    Scenario scenario = {0};
    TEXT_COPY(scenario.path, slash + 1);
    scenario_registry_name_after_file(&scenario, cache.folder.text);
    ParamRules rules = folder_params_read(&cache, scenario.path, "");
    *error = rules.failure;
    json_t *description = error->kind == ERROR_NONE ? describe(scenario.name, &rules) : NULL;
    param_rules_free(&rules);
    file_cache_free(&cache);
    return description;
}

json_t *describe_scenario(const char *scenario, Error *error)
{
    Path file;
    if (scenario_is_path(scenario))
        return scenario_find_file(scenario, &file, error) ? describe_file(file.text, error) : NULL;
    const Scenario *shipped = scenario_registry_find(&(ScenarioRegistry){0}, scenario, error);
    if (shipped)
        return describe(shipped->name, shipped->param_rules);
    return scenario_find_folder_by_name(scenario, &file) ? describe_file(file.text, error) : NULL;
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
    json_t *description = describe_scenario(scenario, &(Error){0}), *parameter;
    json_object_foreach(json_object_get(description, "parameters"), name, parameter)
    {
        char assignment[PARAM_NAME_SIZE + 1];
        TEXT_FORMAT(assignment, "%s=", name);
        completion_offer(typed, assignment, json_string_value(json_object_get(parameter, "help")));
    }
    json_decref(description);
}
