// Saves and restores a script host, between steps. Its world is saved apart (world_state.h).
// A state goes back only into the host that it came from, since Lua's heap holds addresses.
#pragma once

#include "common/script/host.h"

typedef struct ScriptHostState ScriptHostState;

// Adds the memory that it takes to `bytes`. Returns NULL if sandbox_save does.
ScriptHostState *script_host_save(const ScriptHost *host, size_t *bytes);
void script_host_restore(ScriptHost *host, const ScriptHostState *state);
void script_host_state_free(ScriptHostState *state);

// For script_host_destroy: frees the members of which a state has its own copies.
void script_host_free_members(ScriptHost *host);
