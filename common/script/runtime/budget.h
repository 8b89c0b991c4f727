// The instruction budget of a world's scripts. An overrun stops the script that caused it.
// No single call may spend more than a frame's budget, and when all of them together have, the
// script that has spent most is stopped.
#pragma once

#include "common/script/runtime/runtime.h"

// Lua code running on behalf of one script. Slices nest when one script calls another's listener.
typedef struct ScriptSlice {
    Script *script, *outer;
    int64_t left_at_start;
} ScriptSlice;

// Starts a frame, or something between frames, that may spend `total` instructions.
void budget_renew(ScriptHost *host, int64_t total);
// For work done outside any slice.
void budget_spend(ScriptHost *host, Script *script, int64_t instructions);

// The engine's work for a script.

// Within a slice, before the work is done. It raises a Lua error if the budget does not cover it.
void budget_charge(lua_State *lua, Work work, int64_t instructions);
// For a solid actor that is about to appear or move, and to pass through those bounds.
void budget_charge_for_pushes(lua_State *lua, Bounds swept);
// For the search among the bodies when a solid or a body changes.
void budget_charge_for_waking(lua_State *lua, Work work);
// The most that one search for overlaps may cost. It falls as scripts overrun in this frame.
int64_t budget_for_search(const ScriptHost *host);
// Stops the script if that is more.
void budget_spend_on_search(ScriptHost *host, Script *script, int64_t instructions);
// Says that the next slice's fixed cost is for that work.
void budget_attribute_call(Script *script, Work work);

ScriptSlice slice_begin(ScriptHost *host, Script *script);
// Whether a failure in this slice is its script's fault, and not an overrun by one that it called
// or that called it. It makes the error name a line of that script's. Ask before the slice ends.
bool slice_is_at_fault(lua_State *lua, const ScriptSlice *slice, Error *error);
// Returns what an outermost slice has cost, for budget_spend, and 0 for a nested one.
int64_t slice_end(ScriptHost *host, const ScriptSlice *slice);
