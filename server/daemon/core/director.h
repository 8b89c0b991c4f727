// Builds a match's world from its scenario and looks after its scripts. All that they take from
// outside passes through here and is written down as an influence: each file, reload and halt. A
// replay's director takes the same things from that record, so it needs no file.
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
    const char *params; // a JSON object that params_check accepts
} Blueprint;

typedef struct Reload {
    char path[ASSET_PATH_SIZE];
    Asset *source;
} Reload;

typedef struct Director {
    // For the owner to read.
    World *world;
    InfluenceRows influences;
    AssetSet assets; // that those name, in order of first use

    const Scenario *scenario;
    const Episode *record;
    size_t record_taken; // of its influences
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

void director_before_step(Director *director);
