// The pinhole camera: its lens, its pose and its intrinsics.
#pragma once

#include "common/base/maths.h"

#define CAMERA_FOV_DEFAULT_DEG 90.0
#define IMAGE_SIDE_MAX 4096
#define DEPTH_RANGE_CM 2000.0

// What stays the same about a camera for a whole episode.
typedef struct CameraDef {
    double fov_deg; // horizontal
} CameraDef;

// Where a camera is, and where it looks.
typedef struct Camera {
    Vec3 position_cm;
    double pitch_deg, yaw_deg;
} Camera;

// The pinhole, in pixels. The centre of the top left pixel is at (0.5, 0.5), so pixel (x, y) looks
// along forward + right * (x + 0.5 - cx) / fx - up * (y + 0.5 - cy) / fy.
typedef struct Intrinsics {
    double fx, fy, cx, cy;
} Intrinsics;

// For square pixels and the default field of view.
static inline Intrinsics image_intrinsics(int width, int height)
{
    return (Intrinsics){
        .fx = width / 2.0, .fy = width / 2.0, .cx = width / 2.0, .cy = height / 2.0};
}
