#include "common/model/camera.h"

#include "common/base/text.h"

bool camera_check(CameraDef camera, Error *error)
{
    return camera.fov_deg == 0 || camera_is_possible(camera) ||
           error_input(error, "fov_deg must be from %d to %d degrees, not %.15g",
                       CAMERA_FOV_MIN_DEG, CAMERA_FOV_MAX_DEG, camera.fov_deg);
}

bool camera_parse_fov(const char *text, const char *what, CameraDef *camera, Error *error)
{
    return (text_to_double(text, &camera->fov_deg) && camera_is_possible(*camera)) ||
           error_input(error, "%s takes a horizontal field of view from %d to %d degrees, not '%s'",
                       what, CAMERA_FOV_MIN_DEG, CAMERA_FOV_MAX_DEG, text);
}

Intrinsics camera_intrinsics(CameraDef camera, int width, int height)
{
    // The cotangent of half the angle. This form gives exactly 1 at 90 degrees, as the pixel hashes
    // of released episodes require.
    SinCos fov = sin_cos_deg(camera.fov_deg);
    double focal_px = width / 2.0 * ((1 + fov.cos) / fov.sin);
    return (Intrinsics){.fx = focal_px, .fy = focal_px, .cx = width / 2.0, .cy = height / 2.0};
}
