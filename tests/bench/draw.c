// Times each stage of making an image, in `range` and in textured and lit scenes. Prints one JSON
// object, in microseconds and bytes for one image. It takes the path of lit_room.lua, and then
// perhaps the name of the one job to run.
#include <stdio.h>

#include "client/play/hud.h"
#include "common/asset/asset_cache.h"
#include "common/base/files.h"
#include "common/base/text.h"
#include "common/image/png_encoder.h"
#include "common/render/renderer.h"
#include "server/golden/textured_test_scenes.h"
#include "tests/bench/views.h"
#include "tests/unit/support/shipped.h"

#define ROUND_COUNT 5
#define FRAMES_PER_POSE 3

typedef enum Stage {
    STAGE_DRAW,
    STAGE_HASH,
    STAGE_RGB_PNG,
    STAGE_DEPTH_PNG,
    STAGE_COUNT,
} Stage;

typedef struct Job {
    const char *name;
    const Scene *scene;
    Camera (*camera_at)(int pose);
    int width, height;
    RenderPath render_path;
    PngPath png_path;
    WorldRunner *world_runner;    // moves the scene on between poses, or NULL
    bool has_scene_for_each_pose; // then the camera is measured from the scene's start
} Job;

typedef struct Results {
    double stage_us[STAGE_COUNT][ROUND_COUNT];
    size_t rgb_bytes, depth_bytes;
} Results;

// The statue fills the height of the view.
static Camera before_the_statue(int pose)
{
    return (Camera){{150, pose - POSE_COUNT / 2.0, 162.15}, -2, 0};
}

// From near a corner, so that almost all of the terrain is in view.
static Camera over_the_terrain(int pose)
{
    return (Camera){{20.0 * pose - 4500, 20.0 * pose - 4500, 500}, -12, 30 + pose / 2.0};
}

// From a corner, toward the middle.
static Camera across_the_room(int pose)
{
    return (Camera){{-440, -340, 162.15}, -8, 40 + 15 * sin_cos_deg(pose * 23.0).sin};
}

static Camera around_the_start(int pose)
{
    return (Camera){{0, 0, 64}, -8 + 4 * sin_cos_deg(pose * 37.0).sin, pose * 47.0};
}

static void run_round(const Job *job, Renderer *renderer, PngEncoder *encoder, int round,
                      Results *results)
{
    Image image = image_create(job->width, job->height);
    Bytes rgb = {0}, depth = {0};
    Error error;
    double clock_us = 0;
    lap_us(&clock_us);
    for (int pose = 0; pose < POSE_COUNT; pose++) {
        const Scene *scene = job->scene;
        Camera camera = job->camera_at(pose);
        if (job->has_scene_for_each_pose) {
            scene += pose;
            camera.position_cm = vec3_add(camera.position_cm, scene->starts.items[0].position_cm);
        }
        if (job->world_runner) {
            for (int frame = 0; frame < FRAMES_PER_POSE; frame++)
                world_runner_step(job->world_runner, &(Input){0});
            lap_us(&clock_us);
        }
        renderer_draw(renderer, scene, camera, &image);
        results->stage_us[STAGE_DRAW][round] += lap_us(&clock_us);
        volatile uint64_t hash = image_pixel_hash(&image);
        (void)hash;
        results->stage_us[STAGE_HASH][round] += lap_us(&clock_us);
        bool encoded = png_encode_rgb(encoder, &image, &rgb, &error);
        results->stage_us[STAGE_RGB_PNG][round] += lap_us(&clock_us);
        encoded = encoded && png_encode_depth(encoder, &image, &depth, &error);
        results->stage_us[STAGE_DEPTH_PNG][round] += lap_us(&clock_us);
        if (!encoded) {
            fprintf(stderr, "draw: %s\n", error.message);
            exit(1);
        }
        results->rgb_bytes += rgb.count;
        results->depth_bytes += depth.count;
    }
    array_free(&rgb);
    array_free(&depth);
    image_free(&image);
}

static void report(const Job *job)
{
    static const char *const STAGE_NAMES[] = {"draw_us", "hash_us", "rgb_png_us", "depth_png_us"};
    static const char *const PNG_NAMES[] = {"libpng", "isal", "avx2", "avx512"};
    Renderer *renderer = renderer_create(job->render_path);
    PngEncoder *encoder = png_encoder_create(job->png_path);
    Results results = {0};
    for (int round = 0; round < ROUND_COUNT; round++)
        run_round(job, renderer, encoder, round, &results);
    png_encoder_destroy(encoder);
    renderer_destroy(renderer);

    printf("  \"%s\": {\"renderer\": \"%s\", \"png\": \"%s\", ", job->name,
           render_path_name(job->render_path), PNG_NAMES[job->png_path]);
    double total_us = 0;
    for (int stage = 0; stage < STAGE_COUNT; stage++) {
        double median_us = median_image_us(results.stage_us[stage], ROUND_COUNT);
        printf("\"%s\": %.1f, ", STAGE_NAMES[stage], median_us);
        total_us += median_us;
    }
    printf("\"total_us\": %.1f, \"rgb_bytes\": %zu, \"depth_bytes\": %zu}", total_us,
           results.rgb_bytes / (ROUND_COUNT * POSE_COUNT),
           results.depth_bytes / (ROUND_COUNT * POSE_COUNT));
}

// One picture of `simtrace play`, up to the pixels that it hands to the display.
static void report_play(const Scene *scene, int width, int height)
{
    Screen screen = screen_create(width, height);
    uint32_t *display = memory_new((size_t)width * (size_t)height, sizeof *display);
    double world_us[ROUND_COUNT] = {0}, hud_us[ROUND_COUNT] = {0}, copy_us[ROUND_COUNT] = {0};
    double clock_us = 0;
    lap_us(&clock_us);
    for (int picture = 0; picture < ROUND_COUNT * POSE_COUNT; picture++) {
        int round = picture / POSE_COUNT, pose = picture % POSE_COUNT;
        screen_draw_world(&screen, scene, along_the_course(pose), CAMERA_DEFAULT, height, 0);
        world_us[round] += lap_us(&clock_us);
        Hud hud = {.has_crosshair = true};
        hud_add(&hud.left, HUD_TEXT, "human  seed 1  frame %d", picture);
        hud_add_shots(&hud, &(SimtraceState){.shots_fired = 3, .shots_hit = 2}, scene);
        hud_add_connection(&hud, 150, 2);
        hud_draw(&hud, &screen, height);
        hud_us[round] += lap_us(&clock_us);
        screen_copy_xrgb(&screen, display, (size_t)width * sizeof *display);
        copy_us[round] += lap_us(&clock_us);
    }
    printf("  \"play_%dx%d\": {\"draw_us\": %.1f, \"hud_us\": %.1f, \"copy_us\": %.1f}", width,
           height, median_image_us(world_us, ROUND_COUNT), median_image_us(hud_us, ROUND_COUNT),
           median_image_us(copy_us, ROUND_COUNT));
    free(display);
    screen_free(&screen);
}

static void build_range(Scene *scene)
{
    scene_init(scene);
    build_shipped("range", scene, 1);
}

static void add_statue(Scene *scene, const Mesh *mesh)
{
    Actor *statue = scene_add(scene, "statue", mesh, (Vec3){420, 0, 150}, (Vec3){280, 280, 280},
                              (Material){{255, 255, 255}}, ACTOR_SOLID);
    Pose pose = statue->pose;
    pose.rotation = quat_from_euler_deg(0, 70, 20);
    actor_set_pose(statue, pose);
}

static Asset *supply_script(void *script, const AssetRequest *request, Error *error)
{
    (void)request, (void)error;
    return script;
}

// The scenario must outlast the world runner.
static void build_from_file(const char *path, Scenario *scenario, WorldRunner *world_runner)
{
    Bytes text = {0};
    Error error = {.message = "cannot read it"};
    Asset *script =
        file_read(path, ASSET_MAX_BYTES, &text) ? asset_create(bytes_span(&text), &error) : NULL;
    array_free(&text);
    *scenario = (Scenario){"room", "room.lua", {script, supply_script}};
    if (!script || !world_runner_build(world_runner, &(WorldDef){scenario, NULL, 1, ""}, &error)) {
        fprintf(stderr, "draw: %s: %s\n", path, error.message);
        exit(1);
    }
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: draw LIT_ROOM.lua [JOB]\n", stderr);
        return 2;
    }
    Scenario room_scenario;
    WorldRunner room;
    build_from_file(argv[1], &room_scenario, &room);
    Scene houses[POSE_COUNT];
    for (int i = 0; i < POSE_COUNT; i++)
        build_shipped("house", &houses[i], i + 1);

    Scene range, gallery;
    build_range(&range);
    build_range(&gallery);
    const MeshMaterial materials[] = {{{230, 120, 90}, texture_built_in("bricks")},
                                      {{130, 200, 90}, texture_built_in("grass")}};
    Mesh *torus = sheet_mesh(sheet_torus, 400, 125, (Uv){6, 2}, materials);
    add_statue(&gallery, torus);

    Scene terrain, maze;
    scene_init(&terrain);
    Mesh *hills = sheet_mesh(sheet_hills, 250, 200, (Uv){30, 30}, materials);
    scene_add(&terrain, "hills", hills, (Vec3){0, 0, 0}, (Vec3){10000, 10000, 600},
              (Material){{255, 255, 255}}, ACTOR_SOLID);
    scene_init(&maze);
    build_shipped("maze", &maze, 1);

    RenderPath best = render_best_path();
    PngPath best_png = png_best_path();
    const Job jobs[] = {
        {"range", &range, along_the_course, 320, 180, best, best_png},
        {"range_portable", &range, along_the_course, 320, 180, RENDER_PATH_PORTABLE,
         PNG_PATH_LIBPNG},
        {"range_1280x720", &range, along_the_course, 1280, 720, best, best_png},
        {"triangles_100000", &gallery, before_the_statue, 320, 180, best, best_png},
        {"terrain_100000", &terrain, over_the_terrain, 320, 180, best, best_png},
        {"maze", &maze, through_the_maze, 320, 180, best, best_png},
        {"maze_1280x720", &maze, through_the_maze, 1280, 720, best, best_png},
        {"lit_room", &room.world->scene, across_the_room, 320, 180, best, best_png, &room},
        {"house_160x120", houses, around_the_start, 160, 120, best, best_png, NULL, true},
    };
    for (size_t i = 0; i < COUNT_OF(jobs); i++) {
        if (argc > 2 && !text_equal(argv[2], jobs[i].name))
            continue;
        puts(i == 0 || argc > 2 ? "{" : ",");
        report(&jobs[i]);
    }
    if (argc == 2) {
        puts(",");
        report_play(&range, 1280, 720);
        puts(",");
        report_play(&range, 1920, 1080);
    }
    puts("\n}");

    scene_free(&range);
    scene_free(&gallery);
    scene_free(&terrain);
    scene_free(&maze);
    for (int i = 0; i < POSE_COUNT; i++)
        scene_free(&houses[i]);
    world_runner_free(&room);
    asset_release(room_scenario.supply.context);
    mesh_destroy(torus);
    mesh_destroy(hills);
    return 0;
}
