// Trial moves for path planners, over a still copy of a scene's solids. A planner makes thousands,
// so a broad phase of tiles gives each only the actors near it. Positions are of a pawn's centre.
#pragma once

#include "common/nav/walk.h"

typedef struct Terrain Terrain;

// Leaves out the listed actors, such as doors. It borrows the scene's meshes.
Terrain *terrain_create(const Scene *scene, const ActorId *left_out, size_t left_out_count);
// Makes it a copy of the scene as it now is, and forgets the walks near each solid that has
// changed. Returns whether any has.
bool terrain_update(Terrain *terrain, const Scene *scene, const ActorId *left_out,
                    size_t left_out_count);
// Both take NULL. The copy remembers the same walks. Use it on the same thread as the original.
Terrain *terrain_copy(const Terrain *terrain);
void terrain_destroy(Terrain *terrain);

// Whether the box of any solid overlaps those bounds.
bool terrain_has_solid_in(const Terrain *terrain, Bounds bounds);

// Returns whether the straight way is clear. Sets `end_cm`, unless it is NULL, to where it stopped.
bool terrain_sweep(Terrain *terrain, Vec3 from_cm, Vec3 to_cm, Vec3 *end_cm);

// Walks toward a point, whose height is ignored, over slopes and steps and along walls.
TerrainWalk terrain_walk(Terrain *terrain, Vec3 from_cm, Vec3 to_cm);

// Whether such a walk ends at the point.
static inline bool terrain_can_walk(Terrain *terrain, Vec3 from_cm, Vec3 to_cm)
{
    TerrainWalk walk = terrain_walk(terrain, from_cm, to_cm);
    return walk.grounded && vec3_distance(walk.end_cm, to_cm) < CAPSULE_RADIUS_CM / 3;
}

// The same, but a short walk is remembered. It is for those that a later search will try again.
TerrainWalk terrain_walk_cached(Terrain *terrain, Vec3 from_cm, Vec3 to_cm);

// movement_step, on the terrain.
bool terrain_step(Terrain *terrain, PawnState *pawn, const Action *action);
