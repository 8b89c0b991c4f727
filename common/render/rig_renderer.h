// Draws what a camera of a rig sees. Everything that lets a user choose cameras or sensors draws
// through it. Like the renderer's, its pixels are the same on every machine.
#pragma once

#include "common/render/camera_placement.h"
#include "common/render/renderer.h"

// Scratch memory, reused from image to image. One thread may use it at a time.
typedef struct RigRenderer RigRenderer;

RigRenderer *rig_renderer_create(RenderPath path);
void rig_renderer_destroy(RigRenderer *renderer);
// The memory that it holds now.
size_t rig_renderer_bytes(const RigRenderer *renderer);
// As renderer_set_cache_limit.
void rig_renderer_set_cache_limit(RigRenderer *renderer, size_t bytes);
// As renderer_expect_scene.
void rig_renderer_expect_scene(RigRenderer *renderer, const Scene *scene);
// Draws as that episode was drawn, and through its lens if a camera has none of its own. It starts
// with RENDER_VERSION and CAMERA_DEFAULT.
void rig_renderer_set_episode(RigRenderer *renderer, int32_t render_version, CameraDef lens);

// Fills every sensor that the image has, and computes no other. `later` is for flow, and may
// otherwise be NULL. The image's size has passed camera_rig_check_size.
void rig_renderer_draw(RigRenderer *renderer, const CameraMount *mount, const PawnMoment *now,
                       const PawnMoment *later, Image *image);

// Fills just camera_to_world and intrinsics, if the image has them. For an image that was loaded
// and not drawn.
void image_set_camera(Image *image, Camera camera, CameraDef lens);
