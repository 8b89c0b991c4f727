// Draws a scene on the CPU. The pixels depend on the scene, the camera, the size and the version
// alone: not on the processor, the compiler, the path, or what was drawn before.
#pragma once

#include "common/image/image.h"
#include "common/model/versions.h"
#include "common/render/moment.h"

// The paths are numbered by the width of their vectors, from the one that has none.
typedef unsigned RenderPath;
#define RENDER_PATH_PORTABLE 0u

#define RENDERER_CACHE_BYTES ((size_t)64 << 20)

// Scratch memory, reused from image to image. One thread may use it at a time.
typedef struct Renderer Renderer;

// The fastest path that this processor runs.
RenderPath render_best_path(void);
const char *render_path_name(RenderPath path);

// The path is render_best_path(), or any before it.
Renderer *renderer_create(RenderPath path);
void renderer_destroy(Renderer *renderer);
// The memory that it holds now.
size_t renderer_bytes(const Renderer *renderer);
// It keeps the shadow maps of meshes from image to image, in at most this much memory. The limit
// changes only the time. It starts with RENDERER_CACHE_BYTES, which holds those of any one image.
void renderer_set_cache_limit(Renderer *renderer, size_t bytes);
// Draws as an episode with that stored render_version was drawn. It starts with RENDER_VERSION.
void renderer_set_version(Renderer *renderer, int32_t render_version);
// Draws through that lens. It starts with CAMERA_DEFAULT.
void renderer_set_lens(Renderer *renderer, CameraDef lens);
// A hint, for the scenes of a batch, which together are larger than the cache. While it draws its
// next image, it prefetches this scene, which must last until then.
void renderer_expect_scene(Renderer *renderer, const Scene *scene);

// Fills each sensor that the image has, but for camera_to_world and intrinsics, and computes no
// other. Any may be absent, RGB and depth too. `later` is for flow, and may otherwise be NULL. Its
// scene is another Scene of the same world, or the same one if only the camera has moved.
void renderer_draw_moment(Renderer *renderer, const WorldMoment *now, const WorldMoment *later,
                          Image *image);
// The same, for a world that stands still.
void renderer_draw(Renderer *renderer, const Scene *scene, Camera camera, Image *image);
