// The public form of common/nav/terrain.h.
#include "client/lib/client.h"
#include "common/nav/terrain.h"

struct SimtraceTerrain {
    Terrain *terrain;
    Vec3 goal_cm;
};

SimtraceTerrain *simtrace_terrain_create(const SimtraceSeat *seat, const int32_t *left_out,
                                         int32_t left_out_count)
{
    SimtraceTerrain *terrain = memory_new(1, sizeof *terrain);
    terrain->terrain = terrain_create(&seat->scene, left_out, (size_t)MAX(left_out_count, 0));
    terrain->goal_cm = seat->scene.goal_cm;
    return terrain;
}

void simtrace_terrain_destroy(SimtraceTerrain *terrain)
{
    if (terrain)
        terrain_destroy(terrain->terrain);
    free(terrain);
}

bool simtrace_terrain_sweep(SimtraceTerrain *terrain, SimtraceVec3 from_cm, SimtraceVec3 to_cm,
                            SimtraceVec3 *end_cm)
{
    Vec3 stop_cm;
    bool is_clear = terrain_sweep(terrain->terrain, vec3_from_public(from_cm),
                                  vec3_from_public(to_cm), &stop_cm);
    if (end_cm)
        *end_cm = vec3_to_public(stop_cm);
    return is_clear;
}

SimtraceWalk simtrace_terrain_walk(SimtraceTerrain *terrain, SimtraceVec3 from_cm,
                                   SimtraceVec3 to_cm)
{
    TerrainWalk walk =
        terrain_walk(terrain->terrain, vec3_from_public(from_cm), vec3_from_public(to_cm));
    return (SimtraceWalk){vec3_to_public(walk.end_cm), walk.blocked, walk.grounded, walk.on_edge};
}

void simtrace_terrain_step(SimtraceTerrain *terrain, SimtraceState *state,
                           const SimtraceAction *action)
{
    PawnState pawn = client_pawn_from_state(state);
    Action applied = action_from_public(action);
    if (!action_clamp(&applied))
        return;
    state->collision = terrain_step(terrain->terrain, &pawn, &applied);
    state->frame++;
    client_state_from_pawn(&pawn, &(Scene){.goal_cm = terrain->goal_cm}, state);
}
