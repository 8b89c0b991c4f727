// `scenario list` and `scenario show`. The shipped scenarios are built into simtraced, so they ask
// that program.
#include "client/cli/commands/commands.h"
#include "client/doctor/subprocess.h"
#include "common/base/text.h"

#define DIGITS JSON_REAL_PRECISION(15)

static const Usage LIST_USAGE = {
    "simtrace scenario list",
    "",
    "Lists the shipped scenarios, each with its parameters and their defaults.",
    "simtrace scenario list",
};

static const Usage SHOW_USAGE = {
    "simtrace scenario show",
    "SCENARIO",
    "Shows what --set takes for a shipped scenario, a Lua file or its folder: each parameter's\n"
    "type, default, range and meaning. Then the buttons and observations that it declares with\n"
    "those defaults.",
    "simtrace scenario show maze",
    1,
    1,
};

typedef struct Cell {
    char text[128];
} Cell;

static const char *text_of(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static Cell cell_of(const json_t *parameter, const char *key)
{
    Cell cell = {""};
    const json_t *value = json_object_get(parameter, key);
    char *text = json_is_null(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY | DIGITS);
    TEXT_COPY(cell.text, text ? text : "");
    free(text);
    return cell;
}

// Returns NULL if it has failed, or has answered --json already.
static json_t *describe(Command *call, const char *const *words, Error *error)
{
    SubprocessResult answer;
    bool ok = subprocess_run(words, &answer, error);
    if (!ok && text_of(answer.document, "error")[0])
        error_set(error, ERROR_INPUT, "%s", text_of(answer.document, "error"));
    if (ok && !call->json)
        return answer.document;
    if (ok) {
        json_dumpf(answer.document, stdout, JSON_INDENT(2) | DIGITS);
        putchar('\n');
        call->has_printed = true;
    }
    json_decref(answer.document);
    return NULL;
}

bool cli_scenario_list(Command *call, Error *error)
{
    if (!command_parse(call, &LIST_USAGE, NO_OPTIONS, error))
        return false;
    json_t *list = describe(call, WORDS("simtraced", "--json", "--describe"), error), *parameter;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *scenario = json_array_get(list, i);
        const char *name;
        printf("%-9s", text_of(scenario, "name"));
        json_object_foreach(json_object_get(scenario, "parameters"), name, parameter)
            printf(" %s=%s", name, cell_of(parameter, "default").text);
        const json_t *buttons = json_object_get(scenario, "buttons");
        for (size_t j = 0; j < json_array_size(buttons); j++)
            printf("%s%s", j ? ", " : "; buttons: ", text_of(json_array_get(buttons, j), "name"));
        const json_t *observations = json_object_get(scenario, "observations");
        for (size_t j = 0; j < json_array_size(observations); j++)
            printf("%s%s",
                   j ? ", " : "; observations: ", text_of(json_array_get(observations, j), "name"));
        putchar('\n');
    }
    json_decref(list);
    return error->kind == ERROR_NONE;
}

static void print_parameters(json_t *parameters)
{
    const char *name;
    json_t *parameter;
    int name_width = (int)strlen("parameter"), width = (int)strlen("default");
    json_object_foreach(parameters, name, parameter)
    {
        name_width = MAX(name_width, (int)strlen(name));
        width = MAX(width, (int)strlen(cell_of(parameter, "default").text));
    }
#define ROW "%-*s  %-7s  %-*s  %-6s  %-6s  %s\n"
    printf(ROW, name_width, "parameter", "type", width, "default", "min", "max", "help");
    json_object_foreach(parameters, name, parameter)
        printf(ROW, name_width, name, text_of(parameter, "type"), width,
               cell_of(parameter, "default").text, cell_of(parameter, "min").text,
               cell_of(parameter, "max").text, text_of(parameter, "help"));
}

static void print_buttons(const json_t *scenario)
{
    const json_t *buttons = json_object_get(scenario, "buttons");
    if (json_is_null(buttons))
        printf("\nIts buttons are unknown, as it does not build with its defaults: %s\n",
               text_of(scenario, "build_error"));
    int width = (int)strlen("button");
    for (size_t i = 0; i < json_array_size(buttons); i++)
        width = MAX(width, (int)strlen(text_of(json_array_get(buttons, i), "name")));
    if (json_array_size(buttons) > 0)
        printf("\n%-*s  %-10s  %s\n", width, "button", "key", "help");
    for (size_t i = 0; i < json_array_size(buttons); i++) {
        const json_t *button = json_array_get(buttons, i);
        printf("%-*s  %-10s  %s\n", width, text_of(button, "name"), text_of(button, "key"),
               text_of(button, "help"));
    }
}

static Cell bound_of(const json_t *observation, const char *key)
{
    Cell cell = {""};
    const json_t *bound = json_object_get(observation, key);
    if (json_is_number(bound))
        TEXT_FORMAT(cell.text, "%.7g", json_number_value(bound));
    return cell;
}

static void print_observations(const json_t *observations)
{
    int width = (int)strlen("observation");
    for (size_t i = 0; i < json_array_size(observations); i++)
        width = MAX(width, (int)strlen(text_of(json_array_get(observations, i), "name")));
    if (json_array_size(observations) > 0)
        printf("\n%-*s  %-4s  %-8s  %s\n", width, "observation", "size", "min", "max");
    for (size_t i = 0; i < json_array_size(observations); i++) {
        const json_t *each = json_array_get(observations, i);
        printf("%-*s  %-4s  %-8s  %s\n", width, text_of(each, "name"), cell_of(each, "size").text,
               bound_of(each, "min").text, bound_of(each, "max").text);
    }
}

bool cli_scenario_show(Command *call, Error *error)
{
    if (!command_parse(call, &SHOW_USAGE, NO_OPTIONS, error))
        return false;
    Bytes choice = {0};
    bytes_format(&choice, "--scenario=%s%c", call->arguments.items[0], 0);
    json_t *scenario =
        describe(call, WORDS("simtraced", "--json", "--describe", (char *)choice.items), error);
    array_free(&choice);
    if (!scenario)
        return error->kind == ERROR_NONE;
    json_t *parameters = json_object_get(scenario, "parameters");
    bool has_any = json_object_size(parameters) > 0;
    printf("%s%s%s\n", text_of(scenario, "name"),
           json_is_true(json_object_get(scenario, "declares_parameters"))
               ? ""
               : " declares no parameters.",
           has_any && json_is_false(json_object_get(scenario, "declares_parameters"))
               ? " Its scripts read these:"
               : "");
    if (has_any)
        print_parameters(parameters);
    print_buttons(scenario);
    print_observations(json_object_get(scenario, "observations"));
    json_decref(scenario);
    return true;
}
