// A scene for the tests of labels, and the pinhole arithmetic that they compare with.
#pragma once

#include "common/render/renderer.h"
#include "server/golden/test_scenes.h"
#include "server/golden/textured_test_scenes.h"
#include "tests/unit/support/check.h"

// Neither side is a multiple of any vector's width.
#define WIDTH 107
#define HEIGHT 75
#define PIXEL_COUNT (WIDTH * HEIGHT)
#define FOV_DEG 70.0

#define EVERY_SENSOR (SENSOR_BIT(SENSOR_COUNT) - 1)

enum {
    FLOOR,
    TOWER, // far beyond DEPTH_RANGE_CM
    CRATE,
    RAMP, // mirrored
    RING, // turned, and stretched unevenly
};

static inline Mesh *ring_mesh(void)
{
    static const MeshMaterial PLAIN[] = {{{255, 255, 255}}, {{255, 255, 255}}};
    return sheet_mesh(sheet_torus, 24, 12, (Uv){1, 1}, PLAIN);
}

static inline void place(Scene *scene, ActorId id, Vec3 shift_cm, Vec3 euler_deg, Vec3 scale)
{
    Actor *actor = scene_actor(scene, id);
    actor_set_pose(actor,
                   (Pose){vec3_add(actor->pose.location_cm, shift_cm),
                          quat_from_euler_deg(euler_deg.x, euler_deg.y, euler_deg.z), scale});
}

static inline void build_label_scene(Scene *scene, const Mesh *ring)
{
    scene_init(scene);
    add_solid(scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){30000, 30000, 20});
    add_solid(scene, &MESH_BOX, (Vec3){9000, 1500, 1500}, (Vec3){900, 2500, 3000});
    add_solid(scene, &MESH_BOX, (Vec3){520, -170, 110}, (Vec3){120, 150, 200});
    add_solid(scene, &MESH_RAMP, (Vec3){700, 330, 110}, (Vec3){300, 200, 220});
    add_solid(scene, ring, (Vec3){380, 70, 150}, (Vec3){170, 170, 170});
    place(scene, CRATE, (Vec3){0}, (Vec3){10, 5, 30}, (Vec3){1, 1, 1});
    place(scene, RAMP, (Vec3){0}, (Vec3){0, 0, 20}, (Vec3){1, -1, 1});
    place(scene, RING, (Vec3){0}, (Vec3){15, 65, -20}, (Vec3){1, 0.8, 1.7});
}

static inline Camera camera_at(Vec3 position_cm, double pitch_deg, double yaw_deg)
{
    return (Camera){.position_cm = position_cm, .pitch_deg = pitch_deg, .yaw_deg = yaw_deg};
}

static inline Camera label_camera(void)
{
    return camera_at((Vec3){0, 0, 160}, -6, 4);
}

static inline Renderer *label_renderer(RenderPath path, int32_t render_version)
{
    Renderer *renderer = renderer_create(path);
    renderer_set_version(renderer, render_version);
    renderer_set_lens(renderer, (CameraDef){FOV_DEG});
    return renderer;
}

static inline Image draw_every_sensor(WorldMoment now, WorldMoment later)
{
    Renderer *renderer = label_renderer(render_best_path(), RENDER_VERSION);
    Image image = image_create_with(WIDTH, HEIGHT, EVERY_SENSOR);
    renderer_draw_moment(renderer, &now, &later, &image);
    renderer_destroy(renderer);
    return image;
}

static inline double focal_px(void)
{
    return WIDTH / 2.0 / tan(FOV_DEG / 2 * M_PI / 180);
}

// In OpenCV's axes, with a Z of 1.
static inline Vec3 ray_in_camera(int pixel)
{
    int x = pixel % WIDTH, y = pixel / WIDTH;
    return (Vec3){(x + 0.5 - WIDTH / 2.0) / focal_px(), (y + 0.5 - HEIGHT / 2.0) / focal_px(), 1};
}

static inline Vec3 ray_in_world(Camera camera, int pixel)
{
    Basis axes = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    Vec3 ray = ray_in_camera(pixel);
    return basis_to_world(&axes, (Vec3){1, ray.x, -ray.y});
}

// The column, the row, and the depth in centimetres.
static inline Vec3 project(Camera camera, Vec3 point_cm)
{
    Basis axes = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    Vec3 seen = basis_to_local(&axes, vec3_sub(point_cm, camera.position_cm));
    return (Vec3){WIDTH / 2.0 + focal_px() * seen.y / seen.x,
                  HEIGHT / 2.0 - focal_px() * seen.z / seen.x, seen.x};
}

static inline Vec3 sheet_card(double u, double v)
{
    return (Vec3){0, u - 0.5, 0.5 - v};
}

// It faces along X. Only a disc that touches its sides is opaque.
static inline Mesh *disc_card(const Texture *disc)
{
    MeshMaterial material = {{255, 255, 255}, disc, .alpha_cutoff = 128};
    return sheet_mesh(sheet_card, 2, 2, (Uv){1, 1}, (MeshMaterial[]){material, material});
}
