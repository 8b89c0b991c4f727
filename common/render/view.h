// A camera and an image size, in the forms that the stages of the renderer need.
#pragma once

#include "common/image/image.h"
#include "common/scene/snapshot.h"

// Nothing nearer than this along the view axis is drawn.
#define VIEW_NEAR_CM 1.0
#define VIEW_SIDE_COUNT 4

typedef struct View {
    int width, height;
    Intrinsics pinhole;
    Vec3 eye_cm;
    Basis axes;
} View;

// Pixel (x, y) looks along first + per_x * x + per_y * y, which advances 1 along the view axis.
typedef struct PixelRays {
    Vec3 first, per_x, per_y;
} PixelRays;

static inline View view_from_camera(Camera camera, CameraDef lens, int width, int height)
{
    return (View){width, height, camera_intrinsics(lens, width, height), camera.position_cm,
                  camera_axes(camera)};
}

// The inward normal of one of the planes through the eye and an edge of the image, in the view's
// axes.
static inline Vec3 view_side(const View *view, int side)
{
    Intrinsics pinhole = view->pinhole;
    double sign = side % 2 ? -1 : 1;
    return side < 2 ? (Vec3){pinhole.cx, sign * pinhole.fx, 0}
                    : (Vec3){pinhole.cy, 0, sign * pinhole.fy};
}

// The rays in the world's axes.
static inline PixelRays view_rays(const View *view)
{
    Vec3 per_x = vec3_scale(view->axes.right, 1 / view->pinhole.fx);
    Vec3 per_y = vec3_scale(view->axes.up, -1 / view->pinhole.fy);
    Vec3 left = vec3_along(view->axes.forward, per_x, 0.5 - view->pinhole.cx);
    return (PixelRays){vec3_along(left, per_y, 0.5 - view->pinhole.cy), per_x, per_y};
}
