#include "common/render/rig_renderer.h"

#include <assert.h>

#include "common/base/memory.h"

// Antialiasing is supersampling with a box filter, with this many samples along each side of a
// pixel, or fewer if the larger image would be too large.
#define SUPERSAMPLING_MAX 3

#define SENSORS_OF_POSE (SENSOR_BIT(SENSOR_CAMERA_TO_WORLD) | SENSOR_BIT(SENSOR_INTRINSICS))

struct RigRenderer {
    RenderPath path;
    int32_t render_version;
    CameraDef episode_lens;
    size_t cache_bytes;          // of each renderer
    const Scene *expected_scene; // or NULL
    // Each is NULL until it is needed. There are two because a change of size is slow.
    Renderer *plain, *supersampling;
    Image supersampled;
    Scene now, later; // for camera_mount_moment
};

RigRenderer *rig_renderer_create(RenderPath path)
{
    RigRenderer *renderer = memory_new(1, sizeof *renderer);
    *renderer = (RigRenderer){path, RENDER_VERSION, CAMERA_DEFAULT, RENDERER_CACHE_BYTES};
    return renderer;
}

void rig_renderer_destroy(RigRenderer *renderer)
{
    if (!renderer)
        return;
    renderer_destroy(renderer->plain);
    renderer_destroy(renderer->supersampling);
    image_free(&renderer->supersampled);
    scene_free(&renderer->now);
    scene_free(&renderer->later);
    free(renderer);
}

size_t rig_renderer_bytes(const RigRenderer *renderer)
{
    return sizeof *renderer + (renderer->plain ? renderer_bytes(renderer->plain) : 0) +
           (renderer->supersampling ? renderer_bytes(renderer->supersampling) : 0) +
           image_sensor_bytes(&renderer->supersampled, SENSOR_RGB) +
           ARRAY_BYTES(&renderer->now.actors) + ARRAY_BYTES(&renderer->later.actors);
}

void rig_renderer_set_cache_limit(RigRenderer *renderer, size_t bytes)
{
    renderer->cache_bytes = bytes;
}

void rig_renderer_expect_scene(RigRenderer *renderer, const Scene *scene)
{
    renderer->expected_scene = scene;
}

void rig_renderer_set_episode(RigRenderer *renderer, int32_t render_version, CameraDef lens)
{
    renderer->render_version = render_version;
    renderer->episode_lens = lens;
}

void image_set_camera(Image *image, Camera camera, CameraDef lens)
{
    if (image->camera_to_world) {
        double matrix[4][4];
        camera_to_world_matrix(camera, matrix);
        for (int i = 0; i < 16; i++)
            image->camera_to_world[i] = (float)matrix[i / 4][i % 4];
    }
    if (image->intrinsics) {
        Intrinsics pinhole = camera_intrinsics(lens, image->width, image->height);
        const double matrix[3][3] = {
            {pinhole.fx, 0, pinhole.cx}, {0, pinhole.fy, pinhole.cy}, {0, 0, 1}};
        for (int i = 0; i < 9; i++)
            image->intrinsics[i] = (float)matrix[i / 3][i % 3];
    }
}

static Renderer *prepare(const RigRenderer *rig_renderer, Renderer **renderer, CameraDef lens)
{
    if (!*renderer)
        *renderer = renderer_create(rig_renderer->path);
    renderer_set_version(*renderer, rig_renderer->render_version);
    renderer_set_lens(*renderer, lens);
    renderer_set_cache_limit(*renderer, rig_renderer->cache_bytes);
    renderer_expect_scene(*renderer, rig_renderer->expected_scene);
    return *renderer;
}

// Inlined for each factor, so that the loops unroll and the division is by a constant.
static inline __attribute__((always_inline)) void downsample(const Image *large, size_t factor,
                                                             Image *image)
{
    size_t row_bytes = 3 * (size_t)large->width;
    uint8_t *out = image->rgb;
    for (size_t y = 0; y < (size_t)image->height; y++) {
        const uint8_t *row = large->rgb + y * factor * row_bytes;
        for (const uint8_t *block = row; block < row + row_bytes; block += 3 * factor)
            for (size_t channel = 0; channel < 3; channel++) {
                size_t sum = factor * factor / 2;
#pragma GCC unroll 9
                for (size_t i = 0; i < factor * factor; i++)
                    sum += block[i / factor * row_bytes + i % factor * 3 + channel];
                *out++ = (uint8_t)(sum / (factor * factor));
            }
    }
}

static void draw_antialiased(RigRenderer *renderer, const WorldMoment *now, CameraDef lens,
                             Image *image)
{
    int factor = MIN(SUPERSAMPLING_MAX, IMAGE_SIDE_MAX / MAX(image->width, image->height));
    assert(factor >= 2);
    Image *large = &renderer->supersampled;
    if (large->width != factor * image->width || large->height != factor * image->height) {
        image_free(large);
        *large = image_create_with(factor * image->width, factor * image->height,
                                   SENSOR_BIT(SENSOR_RGB));
    }
    renderer_draw_moment(prepare(renderer, &renderer->supersampling, lens), now, NULL, large);
    if (factor == SUPERSAMPLING_MAX)
        downsample(large, SUPERSAMPLING_MAX, image);
    else
        downsample(large, 2, image);
}

void rig_renderer_draw(RigRenderer *renderer, const CameraMount *mount, const PawnMoment *now,
                       const PawnMoment *later, Image *image)
{
    CameraDef lens = camera_or(mount->lens, renderer->episode_lens);
    WorldMoment seen = camera_mount_moment(mount, now, &renderer->now), seen_later;
    if (later)
        seen_later = camera_mount_moment(mount, later, &renderer->later);
    image_set_camera(image, seen.camera, lens);
    Image rest = *image;
    if (mount->antialias && image->rgb) {
        draw_antialiased(renderer, &seen, lens, image);
        rest.rgb = NULL;
    }
    if (image_sensors(&rest) & ~SENSORS_OF_POSE)
        renderer_draw_moment(prepare(renderer, &renderer->plain, lens), &seen,
                             later ? &seen_later : NULL, &rest);
    renderer->expected_scene = NULL;
}
