// The entry point of each command. client/programs/simtrace.c gives them their names.
#pragma once

#include "client/cli/command.h"

// A NULL name ends a table.
typedef struct CommandEntry {
    const char *name; // one word, or two for a command of a group: "export bundle"
    bool (*run)(Command *call, Error *error);
    const char *summary;
} CommandEntry;

extern const CommandEntry EXPORT_COMMANDS[];

// These two open a window, so they run in simtrace-play. The third becomes that program.
bool cli_play(Command *call, Error *error);
bool cli_watch(Command *call, Error *error);
bool cli_exec_player(Command *call, Error *error);

// Likewise the first needs libcurl, so it runs in simtrace-fetch.
bool cli_telemetry_fetch(Command *call, Error *error);
bool cli_exec_fetcher(Command *call, Error *error);

// And `web` needs libwebsockets, so it runs in simtrace-web.
bool cli_exec_gateway(Command *call, Error *error);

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
bool cli_export_video(Command *call, Error *error);
bool cli_export_webdataset(Command *call, Error *error);
bool cli_import(Command *call, Error *error);
bool cli_telemetry_summarize(Command *call, Error *error);
bool cli_scenario_new(Command *call, Error *error);
bool cli_scenario_list(Command *call, Error *error);
bool cli_scenario_show(Command *call, Error *error);
bool cli_script_new(Command *call, Error *error);
bool cli_script_run(Command *call, Error *error);
bool cli_mesh(Command *call, Error *error);
