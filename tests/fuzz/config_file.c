// A service's configuration file, with an option of each kind.
#include "common/config/config_file.h"

#include "proto/control/scenario_options.h"
#include "proto/messages/recording_options.h"
#include "tests/fuzz/support/fuzz.h"

static const Usage USAGE = {"simtraced", "STORE", "", "", 0, 1};

bool fuzz_one(Span input)
{
    const char *listen = NULL, *offers[3] = {0};
    int64_t seats = 1;
    double share = 0;
    int level = 0;
    bool flag = false;
    const Option own[] = {
        {"--listen", "HOST:PORT", "", .text = &listen},
        {"--offer", "FILE", "", .texts = offers, .max = 2, .is_path = option_is_always_path},
        {"--max-seats", "N", "", .integer = &seats, .min = 1, .max = 100},
        {"--share", "X", "", .number = &share, .max = 1},
        {"--log-level", "LEVEL", "", .choice = &level,
         .choices = (const char *const[]){"info", "debug", NULL}},
        {"--require-invites", NULL, "", .flag = &flag},
        {"--json", NULL, "", .flag = &flag, .is_for_one_run = true},
        {0},
    };
    RecordingOptions recording;
    ScenarioOptions scenario;
    const Option *const tables[] = {own, recording_options_table(&recording),
                                    scenario_options_table(&scenario), NULL};
    fuzz_write("a.conf", input);
    char *argv[] = {"simtraced", "--config", "a.conf", "--listen", "here", NULL};
    ConfigFile file = {0};
    Arguments arguments = {0};
    Error error = {0};
    EpisodeSetup setup = {0};
    bool ok =
        config_file_parse(&file, &USAGE, tables, COUNT_OF(argv) - 1, argv, &arguments, &error);
    fuzz_require(!offers[2]);
    fuzz_require(!ok || (seats >= 1 && seats <= 100 && share >= 0 && share <= 1));
    fuzz_require(!ok || (listen && strcmp(listen, "here") == 0));
    ok = ok && recording_options_apply(&recording, &setup, &(CameraDef){0}, &error) &&
         scenario_options_apply(&scenario, &setup, &error);
    array_free(&arguments);
    config_file_free(&file);
    return fuzz_verdict(ok, &error);
}
