// Overlap tests between pawns and actors. Touching is not enough.
#pragma once

#include "common/scene/scene.h"

typedef struct Overlap {
    Vec3 point_cm;   // in or on both
    double depth_cm; // how far one would have to move to get clear, roughly
} Overlap;

Bounds overlap_pawn_bounds(Vec3 pawn_cm);

// Each fills in the overlap only if there is one. A pawn is given by its centre.

bool overlap_pawns(Vec3 a_cm, Vec3 b_cm, Overlap *overlap);
// A box or a round mesh counts with its inside, and any other mesh with its triangles.
bool overlap_pawn_and_actor(Vec3 pawn_cm, const Actor *actor, Overlap *overlap);
// How many triangles that may test, as a measure of its work. A box counts as none. The move is
// zero, or that of a swept test.
int64_t overlap_count_triangles(Vec3 pawn_cm, Vec3 move_cm, const Actor *actor);
// What one sweep of a pawn from there, by up to `reach_cm` on the level, may cost among the solids,
// in the units of a script's budget. It does not depend on the scene's index.
int64_t overlap_estimate_work(const Scene *scene, Vec3 pawn_cm, double reach_cm);
// Each counts as the box around its mesh, which turns with it.
bool overlap_actors(const Actor *a, const Actor *b, Overlap *overlap);

// Swept tests, for two that do not overlap now. Each has just made a straight move to where it is,
// without turning. They find an overlap that began and ended on the way, and give the fraction of
// the moves at which it was found.
bool overlap_pawn_swept(Vec3 pawn_cm, Vec3 pawn_move_cm, const Actor *actor, Vec3 actor_move_cm,
                        Overlap *overlap, double *fraction);
bool overlap_actors_swept(const Actor *a, Vec3 a_move_cm, const Actor *b, Vec3 b_move_cm,
                          Overlap *overlap, double *fraction);
