// What `collect` and `bots` share: their flags, and running the bots with a bar and a summary.
#pragma once

#include "client/bot/bot_runner.h"
#include "client/cli/command.h"
#include "client/cli/match_options.h"
#include "proto/control/scenario_options.h"
#include "proto/messages/recording_options.h"

typedef struct BotRun {
    BotPlan plan;
    EpisodeSetup setup; // set by bot_run_check
    int pace, bot, on_script_error;
    bool was_stopped_by_script; // set by bot_run_play
    ScenarioOptions scenario;
    MatchOptions match;
    RecordingOptions recording;
    Option table[10];
} BotRun;

// Sets the defaults, and returns the table of the flags that `recording.table` lacks.
const Option *bot_run_table(BotRun *run);

// Completes the plan from the flags, but for its address and invite. `store` may be NULL.
bool bot_run_check(BotRun *run, const char *store, Error *error);

// The first SIGINT or SIGTERM lets the running episodes finish, and the second aborts them.
bool bot_run_play(BotRun *run, Command *call, Error *error);
