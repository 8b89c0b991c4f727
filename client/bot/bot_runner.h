// Many bots on one connection, playing one episode for each of a run of seeds. Where bots
// share worlds they join a whole match at a time, and the match takes the first of their seeds.
#pragma once

#include "client/bot/bot_settings.h"
#include "common/base/error.h"
#include "common/base/map.h"
#include "common/model/camera.h"

// What a seed has already given: one episode, or those of the match that it built.
typedef struct DoneSeed {
    int64_t seed, episodes, frames;
} DoneSeed;

typedef struct BotPlan {
    SimtraceConnectOptions connect;
    SimtraceJoinOptions
        join; // `seed` is the first; the runner sets `lead`, `settings` and `user_data`
    BotKind bot;
    double noise, skill;
    int64_t bots;
    // One of the two is set. With frames, episodes are played until they add up to that many.
    int64_t episodes, frames;
    // Seeds that need no playing, but count: each maps to its DoneSeed.
    const Map *done_seeds;
    // Otherwise a failed script fails the run, which then only finishes its running episodes.
    bool ignores_script_errors;
    CameraDef camera; // zero for the default
} BotPlan;

typedef struct BotTotals {
    int64_t episodes,
        frames;      // that ended normally and were saved; less a branch's copied frames
    int64_t matches; // shared worlds that those were in
    int64_t goals, filled_frames, images, images_dropped;
    int64_t script_failures;         // episodes
    int64_t no_route, no_route_seed; // episodes that failed with no route, and their lowest seed
    int64_t aborted;                 // saved, but cut short
    int64_t skipped_episodes, skipped_frames;
} BotTotals;

typedef struct BotScriptError {
    char file[256], message[ERROR_MESSAGE_MAX];
    int32_t line, frame;
    int64_t seed;
} BotScriptError;

typedef struct BotRunner BotRunner;

BotChoice bot_plan_choice(const BotPlan *plan);

// Borrows what the plan points to.
BotRunner *bot_runner_connect(const BotPlan *plan, Error *error);

// Aborts what is still being played.
void bot_runner_destroy(BotRunner *runner);

// Plays for a moment. Returns false once every episode that it will play is saved or lost.
bool bot_runner_play(BotRunner *runner);

// Starts no more episodes, and with `abort_running` ends the others early.
void bot_runner_stop(BotRunner *runner, bool abort_running);

const BotTotals *bot_runner_totals(const BotRunner *runner);

// NULL unless a failed script is what stopped the run.
const BotScriptError *bot_runner_script_error(const BotRunner *runner);

// Whether the whole plan was carried out. Otherwise the error has the first thing that went wrong.
bool bot_runner_succeeded(const BotRunner *runner, Error *error);
