// A scripted world whose files are strings, and a record of the notes that it makes.
#pragma once

#include "common/script/host.h"

typedef struct ScriptFile {
    const char *path, *text;
} ScriptFile;

typedef struct Scripted {
    World *world;
    ScriptHost *host; // NULL if Build failed
    Error error;
    const ScriptFile *files;
    AssetSet assets;
    Bytes requests; // a line "path options" for each
    Bytes notes;    // a line "name data" for each, or for a printed line its bare text
} Scripted;

// The first file is the scenario, and a NULL path ends the list. No pawn is spawned.
void scripted_open(Scripted *scripted, const ScriptFile *files, int64_t seed,
                   const ScriptParam *params, size_t param_count);
void scripted_close(Scripted *scripted);

// Every pawn takes the same action.
void scripted_step(Scripted *scripted, int frames, Action action);
bool scripted_reload(Scripted *scripted, const char *path, const char *text);

// The notes since the last call. The text lasts until the next step.
const char *scripted_take_events(Scripted *scripted);
const Actor *scripted_actor(const Scripted *scripted, const char *name);
