// Builds a match's world from its scenario, and runs its scripts. Every outside input to them
// passes through here and is recorded as an influence: each file, hot reload and halt, and each
// pawn that joins or leaves. In a replay the same inputs come from that record, so no file is
// needed.
#pragma once

#include "common/script/host.h"
#include "server/core/record.h"
#include "server/core/scenario.h"

#define WORLD_FILES_MAX 1024

// What a world is built from: a scenario, or else the record of an earlier match. It borrows both.
typedef struct WorldDef {
    const Scenario *scenario;
    Record *record;
    int64_t seed;
    const char *params;  // a JSON object that params_check accepts
    int32_t sim_version; // of the episode or study that it goes on from, or 0 for the newest
    bool is_savable;     // by match_state.h
} WorldDef;

typedef struct Reload {
    char path[ASSET_PATH_SIZE];
    Asset *source;
} Reload;

DECLARE_DELEGATE(RecordedPawnDelegate, recorded_pawn_delegate, const Pawn)

typedef struct WorldRunner {
    // For the owner to read.
    World *world;
    InfluenceRows influences;
    AssetSet assets; // that those name, in order of first use
    bool is_shared;

    // For the owner of one that follows a record.
    RecordedPawnDelegate on_recorded_pawn; // it has joined, or entered
    PawnId taken_pawn;                     // a branch's, which the record cannot end; or PAWN_NONE

    const Scenario *scenario;
    Record *record;
    size_t record_taken; // of its influences
    int32_t acted_frame; // the latest in which it had an action
    ScriptHost *host;
    Array(Reload) reloads; // for the next step
    bool is_halted;
} WorldRunner;

// Fails, naming the file and line, if the scenario does. Free the world runner in any case, and do
// not move it.
bool world_runner_build(WorldRunner *world_runner, const WorldDef *world_def, Error *error);
void world_runner_free(WorldRunner *world_runner);

// Hot reload: a script of its scenario has been saved. The world gets it before its next step, if
// it uses it.
void world_runner_offer_reload(WorldRunner *world_runner, const char *path, Asset *source);
void world_runner_forget_reloads(WorldRunner *world_runner);

// The world's functions for the pawns of a shared world, recorded.
PawnId world_runner_join(WorldRunner *world_runner);
void world_runner_enter(WorldRunner *world_runner, PawnId pawn);
void world_runner_leave(WorldRunner *world_runner, PawnId pawn);

// `inputs` is by PawnId.
void world_runner_step(WorldRunner *world_runner, const Input *inputs);

// For one that follows a record. In a shared world the first two need record_reach to have reached
// the next frame.

// Does what came before the next step. A pawn whose recorded actions have run out leaves.
void world_runner_follow_record(WorldRunner *world_runner);
// Fills in the next step's, for a shared world.
void world_runner_take_recorded_inputs(WorldRunner *world_runner, Input *inputs);
// The world frame at which the pawn enters, or 0.
int32_t world_runner_entry_frame(const WorldRunner *world_runner, PawnId pawn);
// Whether it has gone so long without an action that no pawn can still enter.
bool world_runner_is_past_record(const WorldRunner *world_runner);
