// A picture of a mesh by itself, drawn as a world would draw it.
#pragma once

#include "common/base/error.h"
#include "common/scene/mesh.h"

// The camera looks along that yaw, and a little down.
bool mesh_preview_write(const Mesh *mesh, double yaw_deg, const char *path, Error *error);
