// The versions of the simulation and of the renderer, and every rule that differs between them. An
// episode stores both, and is replayed, branched and drawn under its own.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Raised whenever the same seed and actions give other state hashes or events.
#define SIM_VERSION 2
// The oldest sim_version whose movement code predicts this one's well enough to play in real time.
// Raised when a pawn on its own moves differently. Where only pawns that jam against each other do,
// the next step corrects the client, as it does for every wrong guess about another pawn.
#define PREDICTION_SIM_VERSION 1
// Raised whenever the same scene and camera give other pixels.
#define RENDER_VERSION 2

static inline bool sim_version_is_known(int32_t sim_version)
{
    return sim_version >= 1 && sim_version <= SIM_VERSION;
}

static inline bool render_version_is_known(int32_t render_version)
{
    return render_version >= 1 && render_version <= RENDER_VERSION;
}

// Images of an unknown version cannot be matched, so the newest renderer draws in its place.
static inline int32_t render_version_to_draw(int32_t stored)
{
    return render_version_is_known(stored) ? stored : RENDER_VERSION;
}

// Version 1 gives up after three passes, and so leaves pawns overlapping in a crowd, against a
// wall, on a shared start, and after a teleport late in the step.
static inline bool rule_pawns_never_overlap(int32_t sim_version)
{
    return sim_version >= 2;
}

// Version 1 charges for overlaps only once it has found them all, and nothing for pushes by solids
// or for the meshes that a ray meets. So a script can stall the daemon within its budget.
static inline bool rule_engine_work_is_charged(int32_t sim_version)
{
    return sim_version >= 2;
}

// Version 1 runs what Lua's compiler gives, which for two constructs is wrong code in some patch
// versions. common/script/sandbox/bytecode.h has them.
static inline bool rule_compiler_bugs_are_patched(int32_t sim_version)
{
    return sim_version >= 2;
}

// Version 1 also reads a script as UTF-16 if one of its first two bytes is zero.
static inline bool rule_utf16_needs_byte_order_mark(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 a scenario's global `Params` is a table like any other, and gives no defaults or
// types.
static inline bool rule_params_are_declared(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 a pawn that enters after a script has failed gets no `script_error` event.
static inline bool rule_late_pawns_get_script_error(int32_t sim_version)
{
    return sim_version >= 2;
}

// A script can ask whether a method exists. In version 1 those that were added later are nil.
static inline bool rule_added_methods_exist(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 Parent, Mass, Friction, Restitution and Velocity are unknown spawn keys, and a
// global named OnContact is never called.
static inline bool rule_bodies_exist(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 Emissive and Class are unknown keys, and GetStyle gives no Emissive.
static inline bool rule_emissive_and_class_exist(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 an episode ends only as "goal", "fell" or "timeout", and without options.
static inline bool rule_any_end_reason(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 the built-in textures end with `crate`, also in the message for an unknown one.
static inline bool rule_indoor_textures_exist(int32_t sim_version)
{
    return sim_version >= 2;
}

// Version 1 has no rows for the health and the world of the starting state.
static inline bool rule_task_rows_are_recorded(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 Raycast ignores a fifth argument.
static inline bool rule_added_options_exist(int32_t sim_version)
{
    return sim_version >= 2;
}

// Version 1 looks for overlaps only where things are at the end of a frame.
static inline bool rule_overlaps_are_swept(int32_t sim_version)
{
    return sim_version >= 2;
}

// Version 1 never removes a destroyed actor. It counts toward the limit on actors, and toward what
// a script is charged for searching the scene.
static inline bool rule_destroyed_actors_are_removed(int32_t sim_version)
{
    return sim_version >= 2;
}

// In version 1 a pawn's body has no posture.
static inline bool rule_bodies_have_postures(int32_t sim_version)
{
    return sim_version >= 2;
}

// Version 1 has shadows only on the level tops of floors, and no lamps, emission or fog.
static inline bool rule_shadows_are_traced(int32_t render_version)
{
    return render_version >= 2;
}

// Version 1 draws the mesh `pawn` as it is: a capsule.
static inline bool rule_pawns_are_figures(int32_t render_version)
{
    return render_version >= 2;
}

// Version 1 leaves out every body whose bounding box holds the eye, which can be a neighbour's.
static inline bool rule_only_own_body_is_hidden(int32_t render_version)
{
    return render_version >= 2;
}
