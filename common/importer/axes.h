// The one conversion from a file's axes and unit to the world's. Every point, normal and transform
// that leaves assimp goes through it, so the rest of the importer works in the world's axes.
#pragma once

#include <assimp/scene.h>

#include "common/scene/rig.h"

typedef struct FileAxes {
    Basis world; // the world's axes in the file's: unit vectors along them
    double cm_per_unit;
} FileAxes;

// Metres, with Y up and the front toward +Z.
#define FILE_AXES_GLTF ((FileAxes){{{0, 0, 1}, {-1, 0, 0}, {0, 1, 0}}, 100})

// Whether the conversion reverses the winding of triangles, as it does for a right-handed file.
bool file_axes_are_mirrored(const FileAxes *axes);

Vec3 file_axes_direction(const FileAxes *axes, struct aiVector3D direction);
Vec3 file_axes_point(const FileAxes *axes, struct aiVector3D point);
// The factors of a scaling along the axes.
Vec3 file_axes_scale(const FileAxes *axes, struct aiVector3D scale);
Quat file_axes_rotation(const FileAxes *axes, struct aiQuaternion rotation);
// What does to converted points what the matrix does to the file's.
Affine file_axes_transform(const FileAxes *axes, const struct aiMatrix4x4 *matrix);
