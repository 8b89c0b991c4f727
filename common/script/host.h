// Runs a scenario's Lua scripts in one world, through that world's delegates. Like the world it is
// pure: the same files, seed, parameters, actions and reloads give the same bits on every machine.
// What scripts print or record, and each failure and reload, is an event in the world.
#pragma once

#include "common/asset/request.h"
#include "common/script/runtime/declarations.h"
#include "common/script/runtime/event_names.h"
#include "common/sim/world.h"

typedef struct ScriptHost ScriptHost;

// A value that reads as a number, true or false reaches Lua as one, unless it is declared as text.
typedef struct ScriptParam {
    const char *key, *value;
} ScriptParam;

typedef struct ScenarioCall {
    AssetSupply supply; // gets each request at most once
    const char *path;   // of the file that defines Build
    int64_t seed;
    const ScriptParam *params;
    size_t param_count;
    bool is_savable; // by host_state.h
} ScenarioCall;

// Runs Build, and then each BeginPlay, in an empty world, and seals it. It fails, naming the file
// and line, if the scenario cannot be loaded or built. An actor's script that fails is only an
// event. Destroy the host before the world, and the world also if this fails.
ScriptHost *script_host_create(World *world, const ScenarioCall *call, Error *error);
void script_host_destroy(ScriptHost *host);

// What Build and each BeginPlay took of their budgets.
int64_t script_host_build_instructions(const ScriptHost *host);

// Runs the scenario's file in a world that is thrown away, and reads its `Params`, even if the file
// then failed. The caller frees the declarations.
bool script_read_declarations(const ScenarioCall *call, ParamDeclarations *declarations,
                              DeclarationFault *fault, Error *error);

// The rest are for between steps.

// Puts a new version of a file that the host has asked for, with success or not, in place of the
// old one wherever it runs. If it does not load, the old one goes on with its state, and the error
// names the file and line. The source lasts as long as the world.
bool script_host_reload(ScriptHost *host, const char *path, const Asset *source, Error *error);

// Gives each script its EndPlay, after which none runs again. This happens by itself when the last
// pawn's episode ends.
void script_host_end(ScriptHost *host);

// Whether the scripts keep more memory than they may. The exact amount can differ from process to
// process, so whoever halts them for it records that, and a replay does not ask.
bool script_host_is_over_memory(ScriptHost *host);
// Stops every script for good, with an event.
void script_host_halt_for_memory(ScriptHost *host);

// Of the Lua library that is loaded, such as "5.4.4".
const char *script_lua_version(void);

// Fails, naming the file and line, if the source has a syntax error. It runs nothing.
bool script_check_syntax(const char *path, Span source, Error *error);

// Prefetch what each step reads. The second reads what the first asks for.
void script_host_prefetch(const ScriptHost *host);
void script_host_prefetch_orders(const ScriptHost *host);
