#include "common/model/camera.h"

#include "common/base/text.h"

// Less roll than this is rounding error. A level camera's sky is quicker to draw.
#define ROLL_ROUNDING_DEG 1e-9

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

Basis camera_axes(Camera camera)
{
    Basis level = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    if (camera.roll_deg == 0)
        return level;
    SinCos roll = sin_cos_deg(camera.roll_deg);
    return (Basis){level.forward, basis_to_world(&level, (Vec3){0, roll.cos, -roll.sin}),
                   basis_to_world(&level, (Vec3){0, roll.sin, roll.cos})};
}

Camera camera_from_axes(Vec3 position_cm, const Basis *axes)
{
    Vec3 forward = axes->forward;
    Camera camera = {position_cm, atan2_deg(forward.z, vec3_length(vec3_flat(forward))),
                     atan2_deg(forward.y, forward.x)};
    // Straight up or down the yaw is arbitrary, and the roll makes up for it.
    Basis level = camera_axes(camera);
    double roll_deg = atan2_deg(vec3_dot(axes->up, level.right), vec3_dot(axes->up, level.up));
    camera.roll_deg = fabs(roll_deg) < ROLL_ROUNDING_DEG ? 0 : roll_deg;
    return camera;
}

void camera_to_world_matrix(Camera camera, double matrix[4][4])
{
    Basis axes = camera_axes(camera);
    Vec3 columns[4] = {axes.right, vec3_scale(axes.up, -1), axes.forward,
                       vec3_div(camera.position_cm, (Vec3){100, 100, 100})};
    for (int i = 0; i < 4; i++) {
        matrix[0][i] = without_negative_zero(columns[i].x);
        matrix[1][i] = without_negative_zero(-columns[i].y);
        matrix[2][i] = without_negative_zero(columns[i].z);
        matrix[3][i] = i == 3;
    }
}

Intrinsics camera_intrinsics(CameraDef camera, int width, int height)
{
    // The cotangent of half the angle. This form gives exactly 1 at 90 degrees, as the pixel hashes
    // of released episodes require.
    SinCos fov = sin_cos_deg(camera.fov_deg);
    double focal_px = width / 2.0 * ((1 + fov.cos) / fov.sin);
    return (Intrinsics){.fx = focal_px, .fy = focal_px, .cx = width / 2.0, .cy = height / 2.0};
}
