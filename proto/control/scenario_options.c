#include "proto/control/scenario_options.h"

#include <errno.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/config/completion.h"
#include "proto/messages/recording_options.h"

// The file that stands for a scenario's folder.
#define FOLDER_MAIN "scenario.lua"

static bool check_scenario(const char *scenario, Error *error)
{
    return scenario_options_apply(&(ScenarioOptions){.scenario = scenario}, &(EpisodeSetup){0},
                                  error);
}

static bool check_assignment(const char *assignment, Error *error)
{
    return params_set((char[SETTINGS_SIZE]){0}, assignment, error);
}

static void hand_completion_to_daemon(int count, char *const *words)
{
    Path program = path_of_sibling_program("simtraced");
    char **arguments = memory_new((size_t)count + 3, sizeof *arguments);
    arguments[0] = program.text;
    arguments[1] = COMPLETION_FLAG;
    memcpy(arguments + 2, words, (size_t)count * sizeof *words);
    execv(program.text, arguments);
    free(arguments);
}

void scenario_options_complete_with(ScenarioOptions *options,
                                    void (*complete)(int count, char *const *words))
{
    for (Option *option = options->table; option->name; option++)
        option->complete = option->flag ? NULL : complete;
}

const Option *scenario_options_table(ScenarioOptions *options)
{
    *options = (ScenarioOptions){
        .table =
            {
                {"--scenario", "X",
                 "the world: range (default), movers, maze, arena, playroom, house, keys, forage, "
                 "recall, relay, stack, survive, or a Lua file or folder",
                 .text = &options->scenario, .is_path = scenario_is_path, .check = check_scenario},
                {"--set", "KEY=VALUE",
                 "a parameter that `simtrace scenario show` lists; may be repeated",
                 .texts = options->sets, .max = PARAMS_MAX, .check = check_assignment},
                {"--create-scripts", NULL, "write an actor's missing script from the template",
                 .flag = &options->create_scripts},
            },
    };
    scenario_options_complete_with(options, hand_completion_to_daemon);
    return options->table;
}

bool scenario_is_path(const char *scenario)
{
    return scenario && strpbrk(scenario, "/.");
}

bool scenario_find_file(const char *scenario, Path *file, Error *error)
{
    struct stat status;
    bool is_folder = stat(scenario, &status) == 0 && S_ISDIR(status.st_mode);
    Path given = path_join(scenario, FOLDER_MAIN);
    if (!is_folder)
        TEXT_COPY(given.text, scenario);
    return realpath(given.text, file->text) ||
           error_input(error,
                       "cannot read %s: %s. Start a scenario with: simtrace scenario new DIR",
                       given.text, strerror(errno));
}

bool scenario_find_folder_by_name(const char *name, Path *file)
{
    if (name && name[0] && realpath(path_join(name, FOLDER_MAIN).text, file->text))
        return true;
    file->text[0] = '\0';
    return false;
}

bool scenario_options_apply(const ScenarioOptions *options, EpisodeSetup *setup, Error *error)
{
    for (const char *const *assignment = options->sets; *assignment; assignment++)
        if (!params_set(setup->params, *assignment, error))
            return false;
    if (scenario_is_path(options->scenario))
        return scenario_find_file(options->scenario, &(Path){0}, error);
    return user_text_copy(setup->scenario, NAME_SIZE, options->scenario, "--scenario", error);
}

bool scenario_options_check_remote(const ScenarioOptions *options, Error *error)
{
    return !(scenario_is_path(options->scenario) || options->create_scripts) ||
           error_input(error, "a server builds only the scenarios that it offers. Start it with "
                              "`simtraced STORE --scenario FILE`, and give the name here");
}
