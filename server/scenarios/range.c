#include "common/base/random.h"
#include "common/base/text.h"
#include "server/scenarios/scenario.h"

#define HALF_WIDTH_CM 400.0
#define GAP_WIDTH_CM 240.0
#define CRATE_COUNT 6

static const Material FLOOR = {{156, 180, 120}, 100};
static const Material WALL = {{232, 220, 204}, 125};
static const Material BLOCK = {{66, 132, 240}, 0};
static const Material HURDLE = {{236, 62, 66}, 0};
static const Material GATE = {{158, 108, 220}, 0};
static const Material TARGET = {{255, 138, 36}, 0};
static const Material ARCH = {{255, 226, 66}, 0};
static const Material CRATE = {{182, 128, 76}, 0};

static void add_solid(Scene *scene, const char *name, Vec3 centre_cm, Vec3 size_cm, Material look)
{
    scene_add(scene, name, &MESH_BOX, centre_cm, size_cm, look, ACTOR_SOLID);
}

static void add_corridor(Scene *scene)
{
    scene_add(scene, "floor", &MESH_BOX, (Vec3){1600, 0, -10}, (Vec3){3400, 800, 20}, FLOOR,
              (ACTOR_SOLID & ~ACTOR_CASTS_SHADOW) | ACTOR_RECEIVES_SHADOW);
    add_solid(scene, "wall_left", (Vec3){1600, -410, 125}, (Vec3){3400, 20, 250}, WALL);
    add_solid(scene, "wall_right", (Vec3){1600, 410, 125}, (Vec3){3400, 20, 250}, WALL);
}

static void add_slalom(Scene *scene, Random *random)
{
    static const char *const NAMES[] = {"slalom_1", "slalom_2", "slalom_3"};
    for (int i = 0; i < 3; i++) {
        double y_cm = (i == 1 ? -160 : 160) + random_between(random, -30, 30);
        add_solid(scene, NAMES[i], (Vec3){700 + 350 * i, y_cm, 90}, (Vec3){120, 120, 180}, BLOCK);
    }
}

static void add_gate_side(Scene *scene, const char *name, double from_y_cm, double to_y_cm)
{
    add_solid(scene, name, (Vec3){2400, (from_y_cm + to_y_cm) / 2, 100},
              (Vec3){80, to_y_cm - from_y_cm, 200}, GATE);
}

static void add_gate(Scene *scene, Random *random)
{
    double gap_y_cm = random_between(random, -100, 100);
    add_gate_side(scene, "gate_left", -HALF_WIDTH_CM, gap_y_cm - GAP_WIDTH_CM / 2);
    add_gate_side(scene, "gate_right", gap_y_cm + GAP_WIDTH_CM / 2, HALF_WIDTH_CM);
}

static void add_finish(Scene *scene)
{
    scene_add(scene, "target_alpha", &MESH_BOX, (Vec3){2940, 0, 170}, (Vec3){20, 120, 120}, TARGET,
              (ACTOR_SOLID & ~ACTOR_BLOCKS_PAWNS) | ACTOR_TARGET);
    scene->goal_cm = (Vec3){3100, 0, 100};
    scene->goal_size_cm = (Vec3){200, 600, 250};
    add_solid(scene, "arch_left", (Vec3){3100, -320, 130}, (Vec3){40, 40, 260}, ARCH);
    add_solid(scene, "arch_right", (Vec3){3100, 320, 130}, (Vec3){40, 40, 260}, ARCH);
    add_solid(scene, "arch_top", (Vec3){3100, 0, 280}, (Vec3){40, 680, 40}, ARCH);
}

// Each crate has its own stretch of wall, clear of the hurdle, the gate and the arch.
static void add_crates(Scene *scene, Random *random)
{
    static const double NEAR_X_CM[CRATE_COUNT] = {400, 780, 1160, 1540, 2100, 2720};
    for (int i = 0; i < CRATE_COUNT; i++) {
        double side_cm = random_between(random, 40, 70);
        double x_cm = NEAR_X_CM[i] + random_between(random, -130, 130);
        double y_cm = (random_chance(random, 0.5) ? -1 : 1) * (HALF_WIDTH_CM - 0.75 * side_cm);
        double yaw_deg = random_between(random, -30, 30);

        char name[ACTOR_NAME_MAX];
        TEXT_FORMAT(name, "crate_%d", i + 1);
        Actor *crate =
            scene_add(scene, name, &MESH_BOX, (Vec3){x_cm, y_cm, side_cm / 2},
                      (Vec3){side_cm, side_cm, side_cm}, CRATE, ACTOR_VISIBLE | ACTOR_CASTS_SHADOW);
        Pose pose = crate->pose;
        pose.rotation = quat_from_euler_deg(0, 0, yaw_deg);
        actor_set_pose(crate, pose);
    }
}

static void build_range(Scene *scene, int64_t seed)
{
    Random random = random_seeded((uint64_t)seed, 0);
    array_push(&scene->starts, (Start){{100, 0, 96}, 0});
    add_corridor(scene);
    add_slalom(scene, &random);
    add_solid(scene, "hurdle", (Vec3){1800, 0, 30}, (Vec3){40, 650, 60}, HURDLE);
    add_gate(scene, &random);
    add_finish(scene);
    add_crates(scene, &random);
}

const Scenario SCENARIO_RANGE = {.name = "range", .build = build_range};
