#include "common/render/renderer.h"

#include <assert.h>

#include "common/base/cpu_features.h"
#include "common/render/labels.h"
#include "common/render/ray_fan.h"

struct Renderer {
    VisibilityBuffer vis_buffer;
    CameraDef lens;
    RenderPath path;
    const Scene *expected_scene; // or NULL
    // These are NULL until a sensor needs them.
    Labels *labels;
    VisibilityBuffer *later_buffer;
};

static const struct {
    const char *name;
    const Kernels *kernels;
    const TexturingKernels *texturing;
    const ClusterKernels *clusters;
    const ShadowKernels *shadows;
    const LightKernels *lighting;
    const LabelKernels *labels;
    const BoxKernels *boxes;
    const AtlasKernels *atlas;
} PATHS[] = {
    {"portable", &KERNELS_PORTABLE, &TEXTURING_KERNELS_PORTABLE, &CLUSTER_KERNELS_PORTABLE,
     &SHADOW_KERNELS_PORTABLE, &LIGHT_KERNELS_PORTABLE, &LABEL_KERNELS_PORTABLE,
     &BOX_KERNELS_PORTABLE, &ATLAS_KERNELS_PORTABLE},
#if defined __wasm_simd128__
    {"wasm128", &KERNELS_WASM128, &TEXTURING_KERNELS_WASM128, &CLUSTER_KERNELS_PORTABLE,
     &SHADOW_KERNELS_WASM128, &LIGHT_KERNELS_WASM128, &LABEL_KERNELS_WASM128, &BOX_KERNELS_WASM128,
     &ATLAS_KERNELS_WASM128},
#elif defined __x86_64__
    [VECTORS_AVX2] = {"avx2", &KERNELS_AVX2, &TEXTURING_KERNELS_AVX2, &CLUSTER_KERNELS_AVX2,
                      &SHADOW_KERNELS_AVX2, &LIGHT_KERNELS_AVX2, &LABEL_KERNELS_AVX2,
                      &BOX_KERNELS_AVX2, &ATLAS_KERNELS_AVX2},
    [VECTORS_AVX512] = {"avx512", &KERNELS_AVX512, &TEXTURING_KERNELS_AVX512, &CLUSTER_KERNELS_AVX2,
                        &SHADOW_KERNELS_AVX512, &LIGHT_KERNELS_AVX512, &LABEL_KERNELS_AVX512,
                        &BOX_KERNELS_AVX512, &ATLAS_KERNELS_AVX512},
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

static void choose_kernels(VisibilityBuffer *vis_buffer, RenderPath path)
{
    vis_buffer->kernels = PATHS[path].kernels;
    vis_buffer->boxes = PATHS[path].boxes;
    vis_buffer->atlas = PATHS[path].atlas;
    vis_buffer->texturing = PATHS[path].texturing;
    vis_buffer->rasteriser.kernels = PATHS[path].clusters;
    vis_buffer->shadows.kernels = PATHS[path].shadows;
    vis_buffer->lighting = PATHS[path].lighting;
    vis_buffer->shadows.map_cache.bytes_max = RENDERER_CACHE_BYTES;
}

Renderer *renderer_create(RenderPath path)
{
    assert(path <= render_best_path());
    Renderer *renderer = memory_new(1, sizeof *renderer);
    choose_kernels(&renderer->vis_buffer, path);
    renderer->vis_buffer.render_version = RENDER_VERSION;
    renderer->lens = CAMERA_DEFAULT;
    renderer->path = path;
    return renderer;
}

void renderer_destroy(Renderer *renderer)
{
    if (!renderer)
        return;
    visibility_buffer_free(&renderer->vis_buffer);
    if (renderer->later_buffer)
        visibility_buffer_free(renderer->later_buffer);
    free(renderer->later_buffer);
    labels_destroy(renderer->labels);
    free(renderer);
}

size_t renderer_bytes(const Renderer *renderer)
{
    const VisibilityBuffer *later = renderer->later_buffer;
    return sizeof *renderer + visibility_buffer_bytes(&renderer->vis_buffer) +
           (later ? sizeof *later + visibility_buffer_bytes(later) : 0) +
           (renderer->labels ? labels_bytes(renderer->labels) : 0);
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

void renderer_expect_scene(Renderer *renderer, const Scene *scene)
{
    renderer->expected_scene = scene;
}

static void start_view(const Renderer *renderer, VisibilityBuffer *vis_buffer,
                       const WorldMoment *moment, const Image *image)
{
    visibility_buffer_start(
        vis_buffer, view_from_camera(moment->camera, renderer->lens, image->width, image->height));
    poser_start(&vis_buffer->poser, moment->scene, vis_buffer->render_version);
}

static LightModel gather_light(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    if (!rule_shadows_are_traced(vis_buffer->render_version))
        return LIGHT_PLANAR_SHADOWS;
    lights_gather(&vis_buffer->shadows.lights, vis_buffer, scene);
    return vis_buffer->shadows.lights.has_lamps ? LIGHT_LAMPS : LIGHT_SUN;
}

static void draw_actors(VisibilityBuffer *vis_buffer, const Scene *scene, bool is_lit)
{
    vis_buffer->light_model = is_lit ? gather_light(vis_buffer, scene) : LIGHT_SUN;
    visibility_buffer_sort_actors(vis_buffer, scene);
    visibility_buffer_draw_actors(vis_buffer, scene);
}

static void draw_shadows(VisibilityBuffer *vis_buffer, const Scene *scene)
{
    if (vis_buffer->light_model == LIGHT_PLANAR_SHADOWS)
        visibility_buffer_draw_planar_shadows(vis_buffer, scene);
    else
        visibility_buffer_trace_shadows(vis_buffer, scene);
}

static VisibilityBuffer *start_later_view(Renderer *renderer, const WorldMoment *later,
                                          const Image *image)
{
    assert(later);
    if (!renderer->later_buffer) {
        renderer->later_buffer = memory_new(1, sizeof *renderer->later_buffer);
        choose_kernels(renderer->later_buffer, renderer->path);
    }
    renderer->later_buffer->render_version = renderer->vis_buffer.render_version;
    start_view(renderer, renderer->later_buffer, later, image);
    return renderer->later_buffer;
}

static void draw_labels(Renderer *renderer, const WorldMoment *now, const WorldMoment *later,
                        Image *image)
{
    if (!renderer->labels)
        renderer->labels = labels_create(PATHS[renderer->path].labels);
    VisibilityBuffer *later_buffer = sensors_need_later_moment(image_sensors(image))
                                         ? start_later_view(renderer, later, image)
                                         : NULL;
    bool draws_later = later_buffer && image->flow_valid;
    if (draws_later)
        draw_actors(later_buffer, later->scene, false);
    labels_resolve(renderer->labels, now, &renderer->vis_buffer, later_buffer, image);
    if (draws_later)
        visibility_buffer_clear(later_buffer);
}

void renderer_draw_moment(Renderer *renderer, const WorldMoment *now, const WorldMoment *later,
                          Image *image)
{
    assert(image->width >= 1 && image->width <= IMAGE_SIDE_MAX);
    assert(image->height >= 1 && image->height <= IMAGE_SIDE_MAX);
    VisibilityBuffer *vis_buffer = &renderer->vis_buffer;
    const Scene *expected_scene = renderer->expected_scene;
    renderer->expected_scene = NULL;
    start_view(renderer, vis_buffer, now, image);
    if (image->rays)
        ray_fan_cast(vis_buffer, now->camera.yaw_deg, renderer->lens.fov_deg, image->rays);

    SensorSet sensors = image_sensors(image), labels = sensors & labels_sensors();
    if (!labels && !(sensors & SENSORS_STORED))
        return;
    draw_actors(vis_buffer, now->scene, image->rgb);
    if (labels)
        draw_labels(renderer, now, later, image);
    if (image->rgb)
        draw_shadows(vis_buffer, now->scene);
    if (sensors & SENSORS_STORED)
        visibility_buffer_resolve(vis_buffer, &now->scene->sky, expected_scene, image);
    else
        visibility_buffer_clear(vis_buffer);
}

void renderer_draw(Renderer *renderer, const Scene *scene, Camera camera, Image *image)
{
    WorldMoment moment = {scene, camera};
    renderer_draw_moment(renderer, &moment, &moment, image);
}
