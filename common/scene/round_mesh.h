// The built-in meshes `sphere`, `cylinder` and `capsule_N`. Each fills the cube from -0.5 to 0.5,
// has its axis along Z, and is shaded smooth. They are made on first use, from any thread, and kept
// for good. Recordings hold only their names, so their triangles can never change.
#pragma once

#include "common/scene/mesh.h"

// The two ends of `capsule_N` together take N of this many parts of its height.
#define CAPSULE_MESH_STEPS 256

const Mesh *round_mesh_sphere(void);
const Mesh *round_mesh_cylinder(void);
// The one whose ends are closest to round at that size. The height includes them.
const Mesh *round_mesh_capsule(double radius_cm, double height_cm);
// Returns NULL if none has the name.
const Mesh *round_mesh_find(const char *name);

// Whether the mesh is one of these, and the point, in the mesh's space, is inside it.
bool round_mesh_contains(const Mesh *mesh, Vec3 point);
