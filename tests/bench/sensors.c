// Times each sensor drawn alone, RGB among them. Prints one JSON object, in microseconds of CPU
// time for one image.
#include <stdio.h>

#include "common/render/renderer.h"
#include "tests/bench/views.h"
#include "tests/unit/support/shipped.h"

#define WIDTH 320
#define HEIGHT 180
#define ROUND_COUNT 15

// A stride of 6 frames later, for a pawn that walks and turns.
static Camera walk_on(Camera camera)
{
    camera.position_cm =
        vec3_along(camera.position_cm, basis_from_view(0, camera.yaw_deg).forward, 60);
    camera.yaw_deg += 6;
    return camera;
}

static double time_round_us(Renderer *renderer, const Scene *scene, Camera (*camera_at)(int pose),
                            Image *image)
{
    double clock_us = 0;
    lap_us(&clock_us);
    for (int pose = 0; pose < POSE_COUNT; pose++) {
        WorldMoment now = {scene, camera_at(pose)}, later = {scene, walk_on(now.camera)};
        renderer_draw_moment(renderer, &now, &later, image);
    }
    return lap_us(&clock_us);
}

// The sensors take turns, so that a change in the machine's load reaches them all.
static void report(const char *name, const Scene *scene, Camera (*camera_at)(int pose))
{
    Renderer *renderer = renderer_create(render_best_path());
    double rounds_us[SENSOR_RAYS + 1][ROUND_COUNT];
    for (int round = 0; round < ROUND_COUNT; round++) {
        for (Sensor sensor = 0; sensor < COUNT_OF(rounds_us); sensor++) {
            Image image = image_create_with(WIDTH, HEIGHT, SENSOR_BIT(sensor));
            renderer_draw(renderer, scene, camera_at(0), &image);
            rounds_us[sensor][round] = time_round_us(renderer, scene, camera_at, &image);
            image_free(&image);
        }
    }
    renderer_destroy(renderer);
    printf("  \"%s\": {", name);
    for (Sensor sensor = 0; sensor < COUNT_OF(rounds_us); sensor++)
        printf("%s\"%s\": %.1f", sensor ? ", " : "", SENSORS[sensor].name,
               median_image_us(rounds_us[sensor], ROUND_COUNT));
    printf("}");
}

static Vec3 start_cm;

static Camera around_the_start(int pose)
{
    return (Camera){start_cm, 4 * sin_cos_deg(pose * 37.0 + 10).sin - 10, pose * 47.0};
}

int main(void)
{
    static const struct {
        const char *name;
        Camera (*camera_at)(int pose);
    } WORLDS[] = {
        {"range", along_the_course}, {"maze", through_the_maze}, {"house", around_the_start}};
    for (size_t i = 0; i < COUNT_OF(WORLDS); i++) {
        Scene scene;
        scene_init(&scene);
        build_shipped(WORLDS[i].name, &scene, 1);
        start_cm = vec3_add(scene.starts.items[0].position_cm, (Vec3){0, 0, EYE_HEIGHT_CM});
        puts(i ? "," : "{");
        report(WORLDS[i].name, &scene, WORLDS[i].camera_at);
        scene_free(&scene);
    }
    puts("\n}");
    return 0;
}
