// Prints the CPU time of a physics step in microseconds, for 20 boxes that tumble among 70 fixed
// ones, for the same asleep, and for 20 bodies of all shapes. Each time includes moving the actors,
// and each room counts with the quickest of several identical runs.
#include <stdio.h>
#include <time.h>

#include "common/base/random.h"
#include "common/physics/physics.h"

#define SOLID_COUNT 70
#define BODY_COUNT 20
#define SEED_COUNT 20
#define REPEATS 7
// All bodies have landed within the first second, and few have stopped by the end of the second.
#define TUMBLING_STEPS 60
#define SETTLING_STEPS_MAX 900
#define ASLEEP_STEPS 1000

typedef struct Room {
    Scene scene;
    Physics *physics;
} Room;

typedef struct Totals {
    double time_us;
    int64_t steps, moves, work;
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

static Vec3 random_vector(Random *random, double low, double high)
{
    double x = random_between(random, low, high);
    double y = random_between(random, low, high);
    return (Vec3){x, y, random_between(random, low, high)};
}

static void add_box(Room *room, Vec3 centre_cm, Vec3 size_cm)
{
    scene_add(&room->scene, "", &MESH_BOX, centre_cm, size_cm, (Material){0}, ACTOR_SOLID);
}

// The bodies are thrown together, from two layers, over a floor with rows of low blocks.
static Room build_room(uint64_t seed, bool all_shapes)
{
    Random random = random_seeded(seed, 0);
    Room room = {.physics = physics_create()};
    scene_init(&room.scene);
    add_box(&room, (Vec3){0, 0, -10}, (Vec3){8000, 8000, 20});
    for (int i = 1; i < SOLID_COUNT; i++) {
        int row = i / 10;
        add_box(&room, (Vec3){200 * (i % 10) - 900, 200 * row - 600, 20}, (Vec3){60, 60, 40});
    }
    for (int i = 0; i < BODY_COUNT; i++) {
        int row = i / 5 % 2, layer = i / 10;
        Vec3 centre_cm = {90 * (i % 5) - 180, 90 * row - 45, 120 + 150 * layer};
        Vec3 angles = random_vector(&random, 0, 360);
        BodyDefinition body = {
            all_shapes ? (BodyShape)((i + row) % 5) : BODY_BOX,
            &MESH_RAMP,
            {40, 40, 40},
            {centre_cm, quat_from_euler_deg(angles.x, angles.y, angles.z), {1, 1, 1}},
            .mass_kg = 10,
            .friction = PHYSICS_DEFAULT_FRICTION};
        body.size_cm.z = body.shape == BODY_CAPSULE ? 70 : 40;
        body.velocity.linear_cm_s =
            vec3_sub(random_vector(&random, -100, 100), vec3_flat(centre_cm));
        body.velocity.angular_deg_s = random_vector(&random, -300, 300);
        add_box(&room, centre_cm, body.size_cm);
        Error error;
        check(physics_add_body(room.physics, SOLID_COUNT + i, &body, &error), error.message);
    }
    scene_index(&room.scene);
    return room;
}

// Returns how many bodies moved in the last step.
static size_t run(Room *room, int steps, Totals *totals)
{
    PhysicsStep step = {0};
    totals->work -= physics_work(room->physics);
    totals->time_us -= cpu_time_us();
    for (int i = 0; i < steps; i++) {
        Error error;
        check(physics_step(room->physics, &room->scene, NULL, 0, &step, &error), error.message);
        for (size_t j = 0; j < step.moved_count; j++)
            scene_move(&room->scene, step.moved[j],
                       physics_body_state(room->physics, step.moved[j]).pose);
        totals->moves += (int64_t)step.moved_count;
    }
    totals->time_us += cpu_time_us();
    totals->work += physics_work(room->physics);
    totals->steps += steps;
    return step.moved_count;
}

static void print(const char *name, Totals totals)
{
    double steps = (double)totals.steps;
    printf("%-10s %7.2f us, %4.1f bodies moving, %5.0f units of work\n", name,
           totals.time_us / steps, (double)totals.moves / steps, (double)totals.work / steps);
}

static void add_quickest(Totals *totals, const Totals runs[REPEATS])
{
    totals->steps += runs[0].steps;
    totals->moves += runs[0].moves;
    totals->work += runs[0].work;
    double least_us = INFINITY;
    for (int i = 0; i < REPEATS; i++)
        least_us = lesser(least_us, runs[i].time_us);
    totals->time_us += least_us;
}

static void measure(uint64_t seed, bool all_shapes, Totals *tumbling, Totals *asleep)
{
    Room room = build_room(seed, all_shapes);
    run(&room, TUMBLING_STEPS, tumbling);
    if (!all_shapes) {
        for (int steps = 0; run(&room, 1, &(Totals){0}) > 0; steps++)
            check(steps < SETTLING_STEPS_MAX, "the boxes did not fall asleep");
        run(&room, ASLEEP_STEPS, asleep);
    }
    physics_destroy(room.physics);
    scene_free(&room.scene);
}

int main(void)
{
    Totals tumbling[2] = {0}, asleep = {0};
    for (int i = 0; i < 2 * SEED_COUNT; i++) {
        Totals tumbling_runs[REPEATS] = {0}, asleep_runs[REPEATS] = {0};
        for (int j = 0; j < REPEATS; j++)
            measure((uint64_t)i, i % 2, &tumbling_runs[j], &asleep_runs[j]);
        add_quickest(&tumbling[i % 2], tumbling_runs);
        add_quickest(&asleep, asleep_runs);
    }
    print("tumbling", tumbling[0]);
    print("asleep", asleep);
    print("all shapes", tumbling[1]);
    return 0;
}
