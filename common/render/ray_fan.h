// The sensor `rays`: a level fan of distances, as from a 2D lidar at the camera.
#pragma once

#include "common/render/visibility_buffer.h"

// The rays meet just what an image would show: visible actors in their poses, but not the holes of
// cut-outs. The buffer gives the eye and the poser, and need not be drawn.
void ray_fan_cast(VisibilityBuffer *vis_buffer, double yaw_deg, double fov_deg,
                  float distances_m[RAY_COUNT]);
