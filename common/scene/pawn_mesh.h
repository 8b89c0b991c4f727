// The built-in mesh `pawn`: a capsule with a dark visor toward +X.
#pragma once

#include "common/scene/mesh.h"

#define PAWN_MESH_NAME "pawn"

// It fills the cube from -0.5 to 0.5, and its ends are round once it has a pawn's size. It is made
// on first use, from any thread, and kept for good.
const Mesh *pawn_mesh(void);
