// One run of one simtrace command. Each command is a function in a file of its own.
#pragma once

#include <jansson.h>

#include "common/base/config_file.h"

#define OPTION_TABLES_MAX 8

typedef struct Call {
    int argc;
    char **argv; // the command's name comes first
    Arguments arguments;
    bool takes_config; // set it before call_parse, for --config
    ConfigFile config;
    bool json;
    bool has_printed; // its one JSON document, or the start of it
} Call;

// Parses the call against a NULL-terminated list of tables, and --json.
bool call_parse(Call *call, const Usage *usage, const Option *const *tables, Error *error);

#define OPTION_TABLES(...) ((const Option *const[]){__VA_ARGS__, NULL})
#define NO_OPTIONS ((const Option *const[]){NULL})

// Takes over the document, and prints it if --json was given. Returns whether it was.
bool call_print_json(Call *call, json_t *document);

// Runs a command, whose name is argv[0], and reports its failure. Returns the exit status.
int call_main(int argc, char **argv, bool (*run)(Call *call, Error *error));

// These two open a window, so they run in simtrace-play. The third becomes that program.
bool cli_play(Call *call, Error *error);
bool cli_watch(Call *call, Error *error);
bool cli_hand_over_to_player(Call *call, Error *error);

// Likewise the first needs libcurl, so it runs in simtrace-fetch.
bool cli_telemetry_fetch(Call *call, Error *error);
bool cli_hand_over_to_fetcher(Call *call, Error *error);

// And `web` needs libwebsockets, so it runs in simtrace-web.
bool cli_hand_over_to_gateway(Call *call, Error *error);

bool cli_collect(Call *call, Error *error);
bool cli_bots(Call *call, Error *error);
bool cli_bench_capture(Call *call, Error *error);
bool cli_status(Call *call, Error *error);
bool cli_backup(Call *call, Error *error);
bool cli_doctor(Call *call, Error *error);
bool cli_stop(Call *call, Error *error);
bool cli_invite(Call *call, Error *error);
bool cli_invites(Call *call, Error *error);
bool cli_revoke(Call *call, Error *error);
bool cli_study_new(Call *call, Error *error);
bool cli_study_invite(Call *call, Error *error);
bool cli_study_status(Call *call, Error *error);
bool cli_study_withdraw(Call *call, Error *error);
bool cli_list(Call *call, Error *error);
bool cli_show(Call *call, Error *error);
bool cli_delete(Call *call, Error *error);
bool cli_sql(Call *call, Error *error);
bool cli_replay(Call *call, Error *error);
bool cli_validate(Call *call, Error *error);
bool cli_compare(Call *call, Error *error);
bool cli_report(Call *call, Error *error);
bool cli_video(Call *call, Error *error);
bool cli_render(Call *call, Error *error);
bool cli_recapture(Call *call, Error *error);
bool cli_export_episodes(Call *call, Error *error);
bool cli_export_transitions(Call *call, Error *error);
bool cli_export_webdataset(Call *call, Error *error);
bool cli_export_bundle(Call *call, Error *error);
bool cli_export_evidence(Call *call, Error *error);
bool cli_import(Call *call, Error *error);
bool cli_telemetry_summarize(Call *call, Error *error);
bool cli_scenario_new(Call *call, Error *error);
bool cli_scenario_list(Call *call, Error *error);
bool cli_scenario_show(Call *call, Error *error);
bool cli_script_new(Call *call, Error *error);
bool cli_script_run(Call *call, Error *error);
bool cli_mesh(Call *call, Error *error);
