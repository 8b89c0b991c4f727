// The lifecycle of a script: attached, loaded, playing, and then stopped or ended.
#pragma once

#include "common/script/runtime/runtime.h"

#define HOST_SCRIPTS_MAX 4096

// Makes the Lua state if there is none.
lua_State *host_open(ScriptHost *host);
// Frees it, always or only if no script has anything left to run.
void host_close(ScriptHost *host);
void host_close_if_idle(ScriptHost *host);

Script *script_create(ScriptHost *host, File *file, EntityId owner);
// Does nothing if the owner has that script. It loads at the next scripts_apply_pending.
void script_attach(ScriptHost *host, File *file, EntityId owner);
// Runs its file in new globals. A failure is left to the caller.
bool script_load(lua_State *lua, Script *script, Error *error);

// Stops it with an event. The message starts with "file:line: " if those are known.
void script_stop(ScriptHost *host, Script *script, const char *message);
// Ends it for good, after its EndPlay if it is playing.
void script_end(ScriptHost *host, Script *script);
// Ends every script, and frees the Lua state.
void scripts_end_all(ScriptHost *host);

// Ends the scripts whose owners are gone, and loads and begins new ones. This waits until no script
// is running, so that none can take another down with it.
void scripts_apply_pending(ScriptHost *host);
void scripts_free(ScriptHost *host);

static inline bool script_is_live(const Script *script)
{
    return script->state == SCRIPT_LOADED || script->state == SCRIPT_PLAYING;
}

// Whether its callbacks, listeners and coroutines are still to be called.
static inline bool script_is_active(const ScriptHost *host, const Script *script)
{
    return script_is_live(script) && !entity_is_gone(host->world, script->owner);
}

static inline ScriptRef script_ref(Script *script)
{
    return (ScriptRef){script, script->generation};
}

static inline bool script_ref_is_active(const ScriptHost *host, ScriptRef ref)
{
    return ref.script && ref.script->generation == ref.generation &&
           script_is_active(host, ref.script);
}

// Pushes its global of that name onto the host's own stack, unless that is nil.
bool script_push_global(ScriptHost *host, const Script *script, const char *name);
// The same, but only if the script is playing and active.
bool script_push_callback(ScriptHost *host, const Script *script, const char *name);

// Like sandbox_call, on the script's behalf. A failure is left to the caller.
bool script_try(lua_State *lua, Script *script, int argument_count, int result_count, Error *error);
// The same, but a failure stops the script.
bool script_call(lua_State *lua, Script *script, int argument_count, int result_count);
