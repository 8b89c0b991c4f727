// Builds a match's world from its scenario and looks after its scripts. All that they take from
// outside passes through here and is written down as an influence: each file, reload and halt, and
// each pawn that comes or goes. A replay's director takes the same things from that record, so it
// needs no file.
#pragma once

#include "common/script/host.h"
#include "common/store/episode.h"
#include "server/scenarios/scenario.h"

#define WORLD_FILES_MAX 1024

// What a world is built from: a scenario, or else the record of an earlier match. It borrows both.
typedef struct Blueprint {
    const Scenario *scenario;
    const Episode *record;
    int64_t seed;
    const char *params;  // a JSON object that params_check accepts
    int32_t sim_version; // of the episode or study that it goes on from, or 0 for the newest
} Blueprint;

typedef struct Reload {
    char path[ASSET_PATH_SIZE];
    Asset *source;
} Reload;

DECLARE_DELEGATE(RecordedPawnDelegate, recorded_pawn_delegate, const Pawn)

typedef struct Director {
    // For the owner to read.
    World *world;
    InfluenceRows influences;
    AssetSet assets; // that those name, in order of first use
    bool is_shared;

    // For the owner of one that follows a record.
    RecordedPawnDelegate on_recorded_pawn; // it has joined, or entered
    PawnId taken_pawn;                     // a branch's, which the record cannot end; or PAWN_NONE

    const Scenario *scenario;
    const Episode *record;
    size_t record_taken, actions_taken; // of its influences, and its actions
    ScriptHost *host;
    Array(Reload) reloads; // for the next step
    bool is_halted;
} Director;

// Fails, naming the file and line, if the scenario does. Free the director in any case, and do not
// move it.
bool director_build(Director *director, const Blueprint *blueprint, Error *error);
void director_free(Director *director);

// A script of its scenario has been saved. The world gets it before its next step, if it uses it.
void director_offer_reload(Director *director, const char *path, Asset *source);

// The world's functions for the pawns of a shared world, written down.
PawnId director_join(Director *director);
void director_enter(Director *director, PawnId pawn);
void director_leave(Director *director, PawnId pawn);

// `inputs` is by PawnId.
void director_step(Director *director, const Input *inputs);

// For one that follows a record.

// Does what came before the next step. A pawn whose recorded actions have run out leaves.
void director_follow_record(Director *director);
// Fills in the next step's, for a shared world.
void director_take_recorded_inputs(Director *director, Input *inputs);
// The world frame at which the pawn enters, or 0.
int32_t director_entry_frame(const Director *director, PawnId pawn);
