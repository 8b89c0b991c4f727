// Seeded scenes and a seeded player. The tests and benchmarks use them too.
// A change here changes hashes.txt.
#pragma once

#include "common/base/random.h"
#include "common/model/action.h"
#include "common/scene/scene.h"

#define YARD_HALF_WIDTH_CM 600.0

static inline Vec3 random_vec3(Random *random, double low, double high)
{
    Vec3 v;
    v.x = random_between(random, low, high);
    v.y = random_between(random, low, high);
    v.z = random_between(random, low, high);
    return v;
}

static inline Actor *add_solid(Scene *scene, const Mesh *mesh, Vec3 centre_cm, Vec3 size_cm)
{
    uint8_t shade = (uint8_t)(scene->actors.count * 37);
    Material material = {{shade, 150, (uint8_t)(255 - shade)}, 50};
    return scene_add(scene, "solid", mesh, centre_cm, size_cm, material, ACTOR_SOLID);
}

static inline void turn_actor(Actor *actor, Vec3 euler_deg)
{
    Pose pose = actor->pose;
    pose.rotation = quat_from_euler_deg(euler_deg.x, euler_deg.y, euler_deg.z);
    actor_set_pose(actor, pose);
}

// Half are upright, and most are mirrored.
static inline void pose_at_random(Actor *actor, Random *random)
{
    Pose pose = actor->pose;
    pose.scale = random_vec3(random, 0.6, 1.5);
    pose.scale.x *= random_chance(random, 0.3) ? -1 : 1;
    pose.scale.y *= random_chance(random, 0.3) ? -1 : 1;
    pose.scale.z *= random_chance(random, 0.3) ? -1 : 1;
    actor_set_pose(actor, pose);
    Vec3 euler_deg = random_vec3(random, -180, 180);
    turn_actor(actor, random_chance(random, 0.5) ? euler_deg : (Vec3){0, 0, euler_deg.z});
}

// A fenced floor strewn with boxes, ramps, thin walls and copies of the mesh. The pawn starts
// above them all, and the goal is out of reach.
static inline void build_yard(Scene *scene, uint64_t seed, const Mesh *mesh)
{
    const double half_cm = YARD_HALF_WIDTH_CM;
    Random random = random_seeded(seed, 1);
    Actor *floor =
        add_solid(scene, &MESH_BOX, (Vec3){0, 0, -0.5}, (Vec3){2 * half_cm, 2 * half_cm, 1});
    floor->flags = (ACTOR_SOLID & ~ACTOR_CASTS_SHADOW) | ACTOR_RECEIVES_SHADOW;
    for (int side = -1; side <= 1; side += 2) {
        add_solid(scene, &MESH_BOX, (Vec3){side * half_cm, 0, 500}, (Vec3){1, 2 * half_cm, 1000})
            ->flags = ACTOR_BLOCKS_PAWNS;
        add_solid(scene, &MESH_BOX, (Vec3){0, side * half_cm, 500}, (Vec3){2 * half_cm, 1, 1000})
            ->flags = ACTOR_BLOCKS_PAWNS;
    }
    const Mesh *const meshes[] = {&MESH_BOX, &MESH_RAMP, &MESH_BOX, mesh};
    for (int i = 0; i < 16; i++) {
        Vec3 centre_cm = random_vec3(&random, -half_cm, half_cm);
        centre_cm.z = random_between(&random, -40, 140);
        Vec3 size_cm = random_vec3(&random, 60, 300);
        if (i % 4 == 2)
            size_cm.x = 0.1;
        pose_at_random(add_solid(scene, meshes[i % 4], centre_cm, size_cm), &random);
    }
    array_push(&scene->starts, (Start){{0, 0, 700}, 0});
    scene->goal_cm = (Vec3){5000, 0, 0};
}

// Holds each push for a while, because inputs that change every frame go nowhere.
typedef struct Player {
    Random random;
    Action held;
} Player;

static inline Action player_act(Player *player)
{
    Random *random = &player->random;
    if (random_chance(random, 0.06)) {
        player->held.move_right = (float)random_between(random, -1, 1);
        player->held.move_forward = (float)lesser(random_between(random, -0.3, 2), 1);
    }
    Action action = player->held;
    double sweep = random_chance(random, 0.03) ? 40 : 1;
    action.look_yaw = (float)random_between(random, -sweep, sweep);
    action.look_pitch = (float)random_between(random, -1, 1);
    action.jump = random_chance(random, 0.04);
    action.fire = random_chance(random, 0.1);
    return action;
}
