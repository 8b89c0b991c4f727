#include "common/render/renderer.h"

#include <assert.h>

#include "common/base/cpu_features.h"
#include "common/render/visibility_buffer.h"

struct Renderer {
    VisibilityBuffer vis_buffer;
    CameraDef lens;
};

static const struct {
    const char *name;
    const Kernels *kernels;
    const TexturingKernels *texturing;
    const ClusterKernels *clusters;
    const ShadowKernels *shadows;
    const LightKernels *lighting;
} PATHS[] = {
    {"portable", &KERNELS_PORTABLE, &TEXTURING_KERNELS_PORTABLE, &CLUSTER_KERNELS_PORTABLE,
     &SHADOW_KERNELS_PORTABLE, &LIGHT_KERNELS_PORTABLE},
#if defined __wasm_simd128__
    {"wasm128", &KERNELS_WASM128, &TEXTURING_KERNELS_WASM128, &CLUSTER_KERNELS_PORTABLE,
     &SHADOW_KERNELS_WASM128, &LIGHT_KERNELS_WASM128},
#elif defined __x86_64__
    [VECTORS_AVX2] = {"avx2", &KERNELS_AVX2, &TEXTURING_KERNELS_AVX2, &CLUSTER_KERNELS_AVX2,
                      &SHADOW_KERNELS_AVX2, &LIGHT_KERNELS_AVX2},
    [VECTORS_AVX512] = {"avx512", &KERNELS_AVX512, &TEXTURING_KERNELS_AVX512, &CLUSTER_KERNELS_AVX2,
                        &SHADOW_KERNELS_AVX512, &LIGHT_KERNELS_AVX512},
#endif
};

RenderPath render_best_path(void)
{
#ifdef __wasm_simd128__
    return COUNT_OF(PATHS) - 1;
#else
    return cpu_vectors();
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
    VisibilityBuffer *vis_buffer = &renderer->vis_buffer;
    vis_buffer->render_version = RENDER_VERSION;
    vis_buffer->kernels = PATHS[path].kernels;
    vis_buffer->texturing = PATHS[path].texturing;
    vis_buffer->rasteriser.kernels = PATHS[path].clusters;
    vis_buffer->shadows.kernels = PATHS[path].shadows;
    vis_buffer->lighting = PATHS[path].lighting;
    vis_buffer->shadows.map_cache.bytes_max = RENDERER_CACHE_BYTES;
    renderer->lens = CAMERA_DEFAULT;
    return renderer;
}

void renderer_destroy(Renderer *renderer)
{
    if (renderer)
        visibility_buffer_free(&renderer->vis_buffer);
    free(renderer);
}

size_t renderer_bytes(const Renderer *renderer)
{
    return sizeof *renderer + visibility_buffer_bytes(&renderer->vis_buffer);
}

void renderer_set_cache_limit(Renderer *renderer, size_t bytes)
{
    renderer->vis_buffer.shadows.map_cache.bytes_max = bytes;
}

void renderer_set_version(Renderer *renderer, int32_t render_version)
{
    renderer->vis_buffer.render_version = render_version_to_draw(render_version);
}

void renderer_set_lens(Renderer *renderer, CameraDef lens)
{
    assert(camera_is_possible(lens));
    renderer->lens = lens;
}

static LightModel gather_light(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    if (!rule_shadows_are_traced(vis_buffer->render_version))
        return LIGHT_PLANAR_SHADOWS;
    lights_gather(&vis_buffer->shadows.lights, vis_buffer, scene);
    return vis_buffer->shadows.lights.has_lamps ? LIGHT_LAMPS : LIGHT_SUN;
}

void renderer_draw_moment(Renderer *renderer, const WorldMoment *now, const WorldMoment *later,
                          Image *image)
{
    (void)later;
    const Scene *scene = now->scene;
    Camera camera = now->camera;
    assert(image->width >= 1 && image->width <= IMAGE_SIDE_MAX);
    assert(image->height >= 1 && image->height <= IMAGE_SIDE_MAX);
    VisibilityBuffer *vis_buffer = &renderer->vis_buffer;
    visibility_buffer_start(vis_buffer,
                            view_from_camera(camera, renderer->lens, image->width, image->height));
    poser_start(&vis_buffer->poser, scene, vis_buffer->render_version);
    vis_buffer->light_model = gather_light(vis_buffer, scene);
    visibility_buffer_sort_actors(vis_buffer, scene);
    visibility_buffer_draw_actors(vis_buffer, scene);
    if (vis_buffer->light_model == LIGHT_PLANAR_SHADOWS)
        visibility_buffer_draw_planar_shadows(vis_buffer, scene);
    else
        visibility_buffer_trace_shadows(vis_buffer, scene);
    if (image->segments)
        visibility_buffer_resolve_segments(vis_buffer, image->segments);
    visibility_buffer_resolve(vis_buffer, &scene->sky, image);
}

void renderer_draw(Renderer *renderer, const Scene *scene, Camera camera, Image *image)
{
    WorldMoment moment = {scene, camera};
    renderer_draw_moment(renderer, &moment, &moment, image);
}
