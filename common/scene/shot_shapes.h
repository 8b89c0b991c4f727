// The shapes of a shot's flash and mark, and where a flash is. common/sim/shot_effects.h has the
// rules.
#pragma once

#include "common/model/camera.h"
#include "common/scene/scene.h"

// Of the meshes. The actors' names start the same way.
#define SHOT_FLASH_NAME "shot_flash"
#define SHOT_MARK_NAME "shot_mark"

// How far ahead of the eye a flash is, unless something is in the way.
#define FLASH_DISTANCE_MAX_CM 70

// Both lie within the cube from -0.5 to 0.5. They are made on first use, from any thread, and kept
// for good.
const Mesh *shot_flash_mesh(void); // a star
const Mesh *shot_mark_mesh(void);  // a disc that faces +X
// Returns NULL unless it is one of the two.
const Mesh *shot_mesh_find(const char *name);

// From the eye to where its flash is, at that distance ahead: to the right, and below.
Vec3 flash_offset_cm(Camera eye, double distance_cm);
// It takes the same part of the shooter's view at any distance. At 0 it has no volume.
Pose flash_pose(Camera eye, int32_t distance_cm);
