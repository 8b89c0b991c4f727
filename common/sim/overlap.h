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
// How many triangles that may test, as a measure of its work. A box counts as none.
int64_t overlap_count_triangles(Vec3 pawn_cm, const Actor *actor);
// Each counts as the box around its mesh, which turns with it.
bool overlap_actors(const Actor *a, const Actor *b, Overlap *overlap);
