// The pinhole camera: its lens, its pose and its intrinsics.
#pragma once

#include "common/base/error.h"
#include "common/base/maths.h"

#define CAMERA_FOV_DEFAULT_DEG 90.0
#define CAMERA_FOV_MIN_DEG 1
#define CAMERA_FOV_MAX_DEG 170
#define IMAGE_SIDE_MAX 4096
#define DEPTH_RANGE_CM 2000.0

// What stays the same about a camera for a whole episode. In a request, zero asks for the default.
typedef struct CameraDef {
    double fov_deg; // horizontal
} CameraDef;

#define CAMERA_DEFAULT ((CameraDef){CAMERA_FOV_DEFAULT_DEG})

static inline bool camera_is_possible(CameraDef camera)
{
    return camera.fov_deg >= CAMERA_FOV_MIN_DEG && camera.fov_deg <= CAMERA_FOV_MAX_DEG;
}

// For a request, so zero passes.
bool camera_check(CameraDef camera, Error *error);

// Reads a field of view that a user wrote. `what` names it in the error.
bool camera_parse_fov(const char *text, const char *what, CameraDef *camera, Error *error);

// Takes from `defaults` what is zero in `camera`.
static inline CameraDef camera_or(CameraDef camera, CameraDef defaults)
{
    return camera.fov_deg != 0 ? camera : defaults;
}

// Where a camera is, and where it looks.
typedef struct Camera {
    Vec3 position_cm;
    double pitch_deg, yaw_deg;
    double roll_deg; // positive lowers its right side
} Camera;

Basis camera_axes(Camera camera);
// The camera at that position with those axes, which are orthonormal.
Camera camera_from_axes(Vec3 position_cm, const Basis *axes);
// Row by row, from OpenCV's camera axes (x right, y down, z forward) to a right-handed world in
// metres, which is (x, -y, z) / 100 of the simulation's.
void camera_to_world_matrix(Camera camera, double matrix[4][4]);

// The pinhole, in pixels. The centre of the top left pixel is at (0.5, 0.5), so pixel (x, y) looks
// along forward + right * (x + 0.5 - cx) / fx - up * (y + 0.5 - cy) / fy.
typedef struct Intrinsics {
    double fx, fy, cx, cy;
} Intrinsics;

// For square pixels. All zero for a size of zero.
Intrinsics camera_intrinsics(CameraDef camera, int width, int height);
