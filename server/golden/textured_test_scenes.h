// Textured meshes and scenes. The tests and benchmarks use them too.
// A change here changes hashes.txt.
#pragma once

#include "common/base/random.h"
#include "common/scene/scene.h"

// Takes each of its arguments from 0 to 1.
typedef Vec3 Sheet(double u, double v);

static inline Vec3 sheet_torus(double u, double v)
{
    SinCos turn = sin_cos_deg(360 * u), arc = sin_cos_deg(360 * v);
    double radius = 0.35 + 0.15 * arc.sin;
    return (Vec3){radius * turn.cos, radius * turn.sin, -0.15 * arc.cos};
}

static inline Vec3 sheet_hills(double u, double v)
{
    double swell = sin_cos_deg(1100 * u).sin * sin_cos_deg(900 * v).cos;
    return (Vec3){u - 0.5, v - 0.5, 0.4 * swell + 0.1 * sin_cos_deg(4000 * u + 3000 * v).sin};
}

static inline Normal sheet_normal(Sheet *sheet, Uv at)
{
    Vec3 here = sheet(at.u, at.v);
    Vec3 normal = vec3_unit(vec3_cross(vec3_sub(sheet(at.u + 1e-6, at.v), here),
                                       vec3_sub(sheet(at.u, at.v + 1e-6), here)));
    return (Normal){(float)normal.x, (float)normal.y, (float)normal.z};
}

// 2 * columns * rows smooth triangles. The first half of the columns have the first material.
static inline Mesh *sheet_mesh(Sheet *sheet, uint32_t columns, uint32_t rows, Uv copies,
                               const MeshMaterial materials[2])
{
    Array(Vec3) vertices = {0};
    Array(Triangle) triangles = {0};
    Array(Surface) surfaces = {0};
    for (uint32_t i = 0; i <= columns; i++) {
        for (uint32_t j = 0; j <= rows; j++) {
            array_push(&vertices, sheet((double)i / columns, (double)j / rows));
            uint32_t here = i * (rows + 1) + j, next = here + rows + 1;
            if (i == columns || j == rows)
                continue;
            array_push(&triangles, (Triangle){{here, next, next + 1}});
            array_push(&triangles, (Triangle){{here, next + 1, here + 1}});
        }
    }
    array_for_each (triangle, &triangles) {
        Surface surface = {.material = triangle->corners[0] / (rows + 1) >= columns / 2,
                           .has_uvs = true};
        for (int i = 0; i < 3; i++) {
            uint32_t column = triangle->corners[i] / (rows + 1),
                     row = triangle->corners[i] % (rows + 1);
            Uv at = {(float)column / (float)columns, (float)row / (float)rows};
            surface.uvs[i] = (Uv){at.u * copies.u, at.v * copies.v};
            surface.normals[i] = sheet_normal(sheet, at);
        }
        array_push(&surfaces, surface);
    }
    MeshParts parts = {vertices.items,
                       triangles.items,
                       surfaces.items,
                       materials,
                       (uint32_t)vertices.count,
                       (uint32_t)triangles.count,
                       2};
    Mesh *mesh = mesh_create_from_parts("sheet", &parts);
    array_free(&vertices);
    array_free(&triangles);
    array_free(&surfaces);
    return mesh;
}

// An opaque disc that touches the sides. Around it the texels are transparent black.
static inline Texture *texture_disc(int32_t side, Color color)
{
    Array(PackedColor) texels = {0};
    for (int32_t y = 1 - side; y < side; y += 2)
        for (int32_t x = 1 - side; x < side; x += 2)
            array_push(&texels, x * x + y * y < side * side ? 0xff000000 | color_pack(color) : 0);
    Texture *texture = texture_create_rgba("disc", side, side, (const uint8_t *)texels.items);
    array_free(&texels);
    return texture;
}

static inline Material built_in_material(const char *texture, Color color)
{
    return (Material){color, .texture = texture_built_in(texture), .texture_cm = 200};
}

#define ROOM_SIDE_CM 400.0

static inline Material random_built_in_material(Random *random)
{
    Color color = color_from_rgb((int64_t)(random_next(random) >> 8) | 0xc0a080);
    return built_in_material(TEXTURE_BUILT_IN_NAMES[random_next(random) % TEXTURE_FIRST_INDOOR],
                             color);
}

// A square of rooms, with the origin in the middle of the first. Each has a floor at one of three
// heights, and most have a wall or two. There are about 2.3 boxes to a room.
static inline void build_rooms(Scene *scene, uint64_t seed, int side_count)
{
    const double side_cm = ROOM_SIDE_CM;
    Random random = random_seeded(seed, 2);
    for (int room = 0; room < side_count * side_count; room++) {
        int row = room / side_count, column = room % side_count;
        double x_cm = row * side_cm, y_cm = column * side_cm;
        double floor_cm = -15 * (double)(random_next(&random) % 3);
        scene_add(scene, "floor", &MESH_BOX, (Vec3){x_cm, y_cm, floor_cm - 25},
                  (Vec3){side_cm, side_cm, 50}, random_built_in_material(&random),
                  ACTOR_SOLID | ACTOR_RECEIVES_SHADOW);
        if (random_chance(&random, 0.5))
            scene_add(scene, "wall", &MESH_BOX, (Vec3){x_cm + side_cm / 2, y_cm, 130},
                      (Vec3){20, side_cm, 340}, random_built_in_material(&random), ACTOR_SOLID);
        if (random_chance(&random, 0.5))
            scene_add(scene, "wall", &MESH_BOX, (Vec3){x_cm, y_cm + side_cm / 2, 130},
                      (Vec3){side_cm, 20, 340}, random_built_in_material(&random), ACTOR_SOLID);
        if (random_chance(&random, 0.3))
            scene_add(scene, "crate", &MESH_BOX, (Vec3){x_cm + 120, y_cm - 120, floor_cm + 45},
                      (Vec3){90, 90, 90},
                      (Material){{230, 180, 120}, .texture = texture_built_in("crate")},
                      ACTOR_SOLID);
    }
}
