// Prints, as JSON, the CPU time of world_step in a room of 70 fixed boxes with one pawn that stands
// aside: for 20 boxes that tumble, for the same asleep, for the same with no bodies, and for 20
// bodies of all shapes. Each room counts with the quickest of several identical runs.
#include <stdio.h>
#include <time.h>

#include "common/scene/round_mesh.h"
#include "server/golden/test_bodies.h"
#include "server/golden/test_scenes.h"

#define SOLID_COUNT 70
#define BODY_COUNT 20
#define SEED_COUNT 20
#define REPEATS 7
// All bodies have landed within the first second, and few have stopped by the end of the second.
#define TUMBLING_STEPS 60
#define SETTLING_STEPS_MAX 900
#define RESTING_STEPS 1000

typedef enum Case {
    CASE_TUMBLING,
    CASE_ALL_SHAPES,
    CASE_ASLEEP,
    CASE_FIXED,
    CASE_COUNT,
} Case;

static const char *const CASE_NAMES[] = {"tumbling", "all_shapes", "asleep", "fixed"};

typedef struct Totals {
    double time_us;
    int64_t steps, awake; // bodies, at the end
} Totals;

static void check(bool ok, const char *message)
{
    if (ok)
        return;
    fprintf(stderr, "physics: %s\n", message);
    exit(1);
}

static double cpu_time_us(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

// A floor with rows of low blocks, and as fixed boxes the bodies of another world, if one is given.
static World *create_room(const World *settled)
{
    Scene scene;
    scene_init(&scene);
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){8000, 8000, 20});
    for (int i = 1; i < SOLID_COUNT; i++) {
        int row = i / 10;
        add_solid(&scene, &MESH_BOX, (Vec3){200 * (i % 10) - 900, 200 * row - 600, 20},
                  (Vec3){60, 60, 40});
    }
    for (ActorId id = SOLID_COUNT; settled && id < SOLID_COUNT + BODY_COUNT; id++) {
        const Actor *body = scene_actor(&settled->scene, id);
        actor_set_pose(add_solid(&scene, &MESH_BOX, (Vec3){0}, body->size_cm), body->pose);
    }
    array_push(&scene.starts, (Start){{-3000, 0, 98.15}, 0});
    scene.goal_cm = (Vec3){9000, 0, 0};
    World *world = world_create(&scene);
    world_spawn_pawn(world);
    return world;
}

// They are thrown together, from two layers.
static void throw_bodies(World *world, uint64_t seed, bool all_shapes)
{
    Random random = random_seeded(seed, 0);
    const Mesh *capsule = round_mesh_capsule(20, 70);
    const Mesh *const meshes[] = {&MESH_BOX, round_mesh_sphere(), capsule, round_mesh_cylinder(),
                                  &MESH_RAMP};
    for (int i = 0; i < BODY_COUNT; i++) {
        int row = i / 5 % 2, layer = i / 10;
        const Mesh *mesh = meshes[all_shapes ? (i + row) % 5 : 0];
        Vec3 centre_cm = {90 * (i % 5) - 180, 90 * row - 45, 120 + 150 * layer};
        Vec3 angles = random_vec3(&random, 0, 360);
        Pose pose = {centre_cm, quat_from_euler_deg(angles.x, angles.y, angles.z), {1, 1, 1}};
        ActorId id = spawn_body(world, mesh, pose, (Vec3){40, 40, mesh == capsule ? 70 : 40},
                                (Matter){10, PHYSICS_DEFAULT_FRICTION});
        BodyVelocity velocity = {vec3_sub(random_vec3(&random, -100, 100), vec3_flat(centre_cm))};
        velocity.angular_deg_s = random_vec3(&random, -300, 300);
        physics_set_velocity(world->physics, id, velocity);
    }
}

static int awake_count(const World *world)
{
    int count = 0;
    for (ActorId id = SOLID_COUNT; id < SOLID_COUNT + BODY_COUNT; id++)
        count += world_has_body(world, id) && !physics_body_state(world->physics, id).asleep;
    return count;
}

// Keeps the quickest run in `best`.
static void run(World *world, int steps, Totals *best)
{
    double start_us = cpu_time_us();
    for (int i = 0; i < steps; i++)
        world_step(world, &(Action){0});
    double time_us = cpu_time_us() - start_us;
    check(world->pawns.items[0].end_reason == END_NONE, "the pawn's episode has ended");
    if (best->steps == 0 || time_us < best->time_us)
        *best = (Totals){time_us, steps, awake_count(world)};
}

static void measure(uint64_t seed, Totals best[CASE_COUNT])
{
    World *world = create_room(NULL);
    throw_bodies(world, 2 * seed + 1, true);
    run(world, TUMBLING_STEPS, &best[CASE_ALL_SHAPES]);
    world_destroy(world);

    world = create_room(NULL);
    throw_bodies(world, 2 * seed, false);
    run(world, TUMBLING_STEPS, &best[CASE_TUMBLING]);
    for (int steps = 0; awake_count(world) > 0; steps++) {
        check(steps < SETTLING_STEPS_MAX, "the boxes did not fall asleep");
        world_step(world, &(Action){0});
    }
    run(world, RESTING_STEPS, &best[CASE_ASLEEP]);

    World *fixed = create_room(world);
    run(fixed, RESTING_STEPS, &best[CASE_FIXED]);
    check(!fixed->physics, "a world without bodies has a Physics");
    world_destroy(fixed);
    world_destroy(world);
}

int main(void)
{
    Totals totals[CASE_COUNT] = {0};
    for (uint64_t seed = 0; seed < SEED_COUNT; seed++) {
        Totals best[CASE_COUNT] = {0};
        for (int i = 0; i < REPEATS; i++)
            measure(seed, best);
        for (Case c = 0; c < CASE_COUNT; c++) {
            totals[c].time_us += best[c].time_us;
            totals[c].steps += best[c].steps;
            totals[c].awake += best[c].awake;
        }
    }
    for (Case c = 0; c < CASE_COUNT; c++)
        printf("%s\"%s\": {\"step_us\": %.3f, \"awake\": %.1f}", c == 0 ? "{" : ",\n ",
               CASE_NAMES[c], totals[c].time_us / (double)totals[c].steps,
               (double)totals[c].awake / SEED_COUNT);
    printf("}\n");
    return 0;
}
