// Scenes with lamps. The tests and benchmarks use them too. A change here changes hashes.txt.
#pragma once

#include "common/scene/figure.h"
#include "common/scene/round_mesh.h"
#include "server/golden/test_meshes.h"
#include "server/golden/test_scenes.h"
#include "server/golden/textured_test_scenes.h"

static inline Actor *add_lamp(Scene *scene, Vec3 location_cm, Color color, Light light)
{
    Actor *lamp =
        scene_add(scene, "lamp", &MESH_BOX, location_cm, (Vec3){0, 0, 0}, (Material){color}, 0);
    lamp->light = light;
    return lamp;
}

// A torus with vertex colours. One half has holes, and the other an emissive texture.
static inline Mesh *glowing_torus(const Texture *holes)
{
    const MeshMaterial materials[] = {
        {{255, 255, 255}, holes, .alpha_cutoff = 128},
        {{200, 220, 250}, NULL, {150, 90, 20}, texture_built_in("grate")}};
    Mesh *plain = sheet_mesh(sheet_torus, 30, 16, (Uv){6, 2}, materials);
    CornerColors *colors = memory_new(plain->triangle_count, sizeof *colors);
    for (uint32_t i = 0; i < 3 * plain->triangle_count; i++) {
        Vec3 at = plain->vertices[plain->triangles[i / 3].corners[i % 3]];
        colors[i / 3].corners[i % 3] =
            (Color){(uint8_t)(160 + 190 * at.x), (uint8_t)(160 + 190 * at.y), 255};
    }
    Mesh *mesh = mesh_create_from_parts(
        "glowing", &(MeshParts){plain->vertices, plain->triangles, plain->surfaces, materials,
                                plain->vertex_count, plain->triangle_count, 2, colors});
    free(colors);
    mesh_destroy(plain);
    return mesh;
}

// 3 x 3 rooms, of which most have a roof. Each has a lamp in a bulb, and a caster of another kind.
static inline void build_lit_rooms(Scene *scene, uint64_t seed, const Mesh *mesh)
{
    const Mesh *shapes[] = {mesh,        round_mesh_sphere(),   &MESH_RAMP,
                            pawn_mesh(), round_mesh_cylinder(), round_mesh_capsule(25, 120),
                            &MESH_BOX};
    Random random = random_seeded(seed, 3);
    scene->sky.ambient = 0.25;
    build_rooms(scene, seed, 3);
    add_solid(scene, &MESH_BOX, (Vec3){400, 200, 310}, (Vec3){1220, 820, 20});
    for (int room = 0; room < 9; room++) {
        int row = room / 3, column = room % 3;
        Vec3 middle_cm = {row * ROOM_SIDE_CM, column * ROOM_SIDE_CM, 0};
        const Mesh *shape = shapes[room % COUNT_OF(shapes)];
        Vec3 size_cm = shape == pawn_mesh() ? FIGURE_SIZE_CM : (Vec3){120, 100, 120};
        Actor *thing = add_solid(scene, shape, vec3_add(middle_cm, (Vec3){20, 0, 90}), size_cm);
        thing->material = (Material){{240, 230, 210}, room % 4 == 2 ? 30 : 0};
        if (shape != pawn_mesh())
            pose_at_random(thing, &random);

        Vec3 lamp_cm = vec3_add(middle_cm, (Vec3){-70, 50, 250});
        Color color = color_from_rgb((int64_t)(random_next(&random) >> 8) | 0xc0a080);
        add_solid(scene, round_mesh_sphere(), lamp_cm, (Vec3){20, 20, 20})->material =
            (Material){color, .emissive = color};
        Actor *lamp = add_lamp(scene, lamp_cm, color, (Light){1.2, 650, room % 3 == 1 ? 80 : 0});
        actor_set_pose(lamp, pose_facing(lamp_cm, (Vec3){1, -0.5, -2}));
    }
}
