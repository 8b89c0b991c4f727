#include "common/render/renderer.h"

#include <assert.h>

#include "common/render/canvas.h"

struct Renderer {
    Canvas canvas;
};

RenderPath render_best_path(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2"))
        return RENDER_PATH_AVX2;
#endif
    return RENDER_PATH_PORTABLE;
}

Renderer *renderer_create(RenderPath path)
{
    assert(path == RENDER_PATH_PORTABLE || path == render_best_path());
    Renderer *renderer = memory_new(1, sizeof *renderer);
    Canvas *canvas = &renderer->canvas;
    canvas->kernels = &KERNELS_PORTABLE;
    canvas->texturing = &TEXTURING_KERNELS_PORTABLE;
    canvas->rasteriser.kernels = &CLUSTER_KERNELS_PORTABLE;
#ifdef __x86_64__
    if (path == RENDER_PATH_AVX2) {
        canvas->kernels = &KERNELS_AVX2;
        canvas->texturing = &TEXTURING_KERNELS_AVX2;
        canvas->rasteriser.kernels = &CLUSTER_KERNELS_AVX2;
    }
#endif
    return renderer;
}

void renderer_destroy(Renderer *renderer)
{
    if (renderer)
        canvas_free(&renderer->canvas);
    free(renderer);
}

void renderer_draw(Renderer *renderer, const Scene *scene, Camera camera, Image *image)
{
    assert(image->width >= 1 && image->width <= IMAGE_SIDE_MAX);
    assert(image->height >= 1 && image->height <= IMAGE_SIDE_MAX);
    Canvas *canvas = &renderer->canvas;
    canvas_clear(canvas, view_from_camera(camera, image->width, image->height));
    canvas_choose_turns(canvas, scene);
    canvas_draw_actors(canvas, scene);
    canvas_draw_shadows(canvas, scene);
    canvas_paint(canvas, &scene->sky, image);
    if (image->segments)
        canvas_paint_segments(canvas, image->segments);
}
