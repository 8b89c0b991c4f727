// One run of one simtrace command. Each command is a function in a file of its own.
#pragma once

#include <jansson.h>

#include "common/config/config_file.h"

#define OPTION_TABLES_MAX 8

typedef struct Command {
    int argc;
    char **argv; // the command's name comes first
    Arguments arguments;
    bool takes_config; // set it before command_parse, for --config
    ConfigFile config;
    bool json;
    bool has_printed; // its one JSON document, or the start of it
} Command;

// Parses the call against a NULL-terminated list of tables, and --json.
bool command_parse(Command *call, const Usage *usage, const Option *const *tables, Error *error);

#define OPTION_TABLES(...) ((const Option *const[]){__VA_ARGS__, NULL})
#define NO_OPTIONS ((const Option *const[]){NULL})

// Takes over the document, and prints it if --json was given. Returns whether it was.
bool command_print_json(Command *call, json_t *document);

// Runs a command, whose name is argv[0], and reports its failure. Returns the exit status.
int command_main(int argc, char **argv, bool (*run)(Command *call, Error *error));

// These two open a window, so they run in simtrace-play. The third becomes that program.
bool cli_play(Command *call, Error *error);
bool cli_watch(Command *call, Error *error);
bool cli_hand_over_to_player(Command *call, Error *error);

// Likewise the first needs libcurl, so it runs in simtrace-fetch.
bool cli_telemetry_fetch(Command *call, Error *error);
bool cli_hand_over_to_fetcher(Command *call, Error *error);

// And `web` needs libwebsockets, so it runs in simtrace-web.
bool cli_hand_over_to_gateway(Command *call, Error *error);

bool cli_collect(Command *call, Error *error);
bool cli_bots(Command *call, Error *error);
bool cli_bench_capture(Command *call, Error *error);
bool cli_status(Command *call, Error *error);
bool cli_backup(Command *call, Error *error);
bool cli_doctor(Command *call, Error *error);
bool cli_stop(Command *call, Error *error);
bool cli_invite(Command *call, Error *error);
bool cli_invites(Command *call, Error *error);
bool cli_revoke(Command *call, Error *error);
bool cli_study_new(Command *call, Error *error);
bool cli_study_invite(Command *call, Error *error);
bool cli_study_status(Command *call, Error *error);
bool cli_study_withdraw(Command *call, Error *error);
bool cli_list(Command *call, Error *error);
bool cli_show(Command *call, Error *error);
bool cli_delete(Command *call, Error *error);
bool cli_sql(Command *call, Error *error);
bool cli_replay(Command *call, Error *error);
bool cli_validate(Command *call, Error *error);
bool cli_compare(Command *call, Error *error);
bool cli_report(Command *call, Error *error);
bool cli_video(Command *call, Error *error);
bool cli_render(Command *call, Error *error);
bool cli_recapture(Command *call, Error *error);
bool cli_export_episodes(Command *call, Error *error);
bool cli_export_transitions(Command *call, Error *error);
bool cli_export_webdataset(Command *call, Error *error);
bool cli_export_bundle(Command *call, Error *error);
bool cli_export_evidence(Command *call, Error *error);
bool cli_import(Command *call, Error *error);
bool cli_telemetry_summarize(Command *call, Error *error);
bool cli_scenario_new(Command *call, Error *error);
bool cli_scenario_list(Command *call, Error *error);
bool cli_scenario_show(Command *call, Error *error);
bool cli_script_new(Command *call, Error *error);
bool cli_script_run(Command *call, Error *error);
bool cli_mesh(Command *call, Error *error);
