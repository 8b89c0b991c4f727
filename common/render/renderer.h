// Draws a scene on the CPU. The pixels depend on the scene, the camera and the size alone: not on
// the processor, the compiler, the path, or what was drawn before.
#pragma once

#include "common/render/image.h"
#include "common/scene/snapshot.h"

// Raised whenever the same scene and camera give other pixels.
#define RENDER_VERSION 1

typedef enum RenderPath {
    RENDER_PATH_PORTABLE,
    RENDER_PATH_AVX2,
} RenderPath;

// Scratch memory, reused from image to image. One thread may use it at a time.
typedef struct Renderer Renderer;

// The fastest path that this processor runs.
RenderPath render_best_path(void);

// The path is RENDER_PATH_PORTABLE or render_best_path().
Renderer *renderer_create(RenderPath path);
void renderer_destroy(Renderer *renderer);

// Fills every pixel of the image, which may have any size, and its segments if it has them.
void renderer_draw(Renderer *renderer, const Scene *scene, Camera camera, Image *image);
