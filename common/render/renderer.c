#include "common/render/renderer.h"

#include <assert.h>

#include "common/base/processor.h"
#include "common/render/canvas.h"

struct Renderer {
    Canvas canvas;
};

static const struct {
    const char *name;
    const Kernels *kernels;
    const TexturingKernels *texturing;
    const ClusterKernels *clusters;
} PATHS[] = {
    {"portable", &KERNELS_PORTABLE, &TEXTURING_KERNELS_PORTABLE, &CLUSTER_KERNELS_PORTABLE},
#if defined __wasm_simd128__
    {"wasm128", &KERNELS_WASM128, &TEXTURING_KERNELS_WASM128, &CLUSTER_KERNELS_PORTABLE},
#elif defined __x86_64__
    [VECTORS_AVX2] = {"avx2", &KERNELS_AVX2, &TEXTURING_KERNELS_AVX2, &CLUSTER_KERNELS_AVX2},
    [VECTORS_AVX512] = {"avx512", &KERNELS_AVX512, &TEXTURING_KERNELS_AVX512,
                        &CLUSTER_KERNELS_AVX2},
#endif
};

RenderPath render_best_path(void)
{
#ifdef __wasm_simd128__
    return COUNT_OF(PATHS) - 1;
#else
    return processor_vectors();
#endif
}

const char *render_path_name(RenderPath path)
{
    return PATHS[path].name;
}

Renderer *renderer_create(RenderPath path)
{
    assert(path <= render_best_path());
    Renderer *renderer = memory_new(1, sizeof *renderer);
    Canvas *canvas = &renderer->canvas;
    canvas->render_version = RENDER_VERSION;
    canvas->kernels = PATHS[path].kernels;
    canvas->texturing = PATHS[path].texturing;
    canvas->rasteriser.kernels = PATHS[path].clusters;
    return renderer;
}

void renderer_destroy(Renderer *renderer)
{
    if (renderer)
        canvas_free(&renderer->canvas);
    free(renderer);
}

void renderer_set_version(Renderer *renderer, int32_t render_version)
{
    renderer->canvas.render_version = render_version_to_draw(render_version);
}

void renderer_draw(Renderer *renderer, const Scene *scene, Camera camera, Image *image)
{
    assert(image->width >= 1 && image->width <= IMAGE_SIDE_MAX);
    assert(image->height >= 1 && image->height <= IMAGE_SIDE_MAX);
    Canvas *canvas = &renderer->canvas;
    canvas_start(canvas, view_from_camera(camera, image->width, image->height));
    canvas_choose_turns(canvas, scene);
    canvas_draw_actors(canvas, scene);
    canvas_draw_shadows(canvas, scene);
    if (image->segments)
        canvas_paint_segments(canvas, image->segments);
    canvas_paint(canvas, &scene->sky, image);
}
