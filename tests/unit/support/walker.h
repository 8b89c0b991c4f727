// One pawn on a wide level floor, as a cmocka fixture.
#pragma once

#include "common/sim/movement.h"
#include "server/golden/test_scenes.h"
#include "tests/unit/support/check.h"

#define REST_CM 98.15
#define RADIANS(degrees) ((degrees)*M_PI / 180)
#define WALKER_TEST(name) cmocka_unit_test_setup_teardown(name, walker_set_up, walker_tear_down)

static const Action IDLE = {0}, FORWARD = {.move_forward = 1};

static Scene scene;
static PawnState pawn;

// Puts the pawn at rest above the origin.
static inline void place_pawn(double yaw_deg)
{
    pawn = (PawnState){.position_cm = {0, 0, REST_CM}, .yaw_deg = yaw_deg, .grounded = true};
}

static inline void start_again(void)
{
    scene_free(&scene);
    scene_init(&scene);
    add_solid(&scene, &MESH_BOX, (Vec3){0, 0, -10}, (Vec3){20000, 20000, 20});
    place_pawn(0);
}

static inline int walker_set_up(void **state)
{
    (void)state;
    start_again();
    return 0;
}

static inline int walker_tear_down(void **state)
{
    (void)state;
    scene_free(&scene);
    return 0;
}

// Returns the number of frames with a collision.
static inline int hold(Action action, int frames)
{
    int collisions = 0;
    for (int i = 0; i < frames; i++)
        collisions += movement_step(&scene, &pawn, &action);
    return collisions;
}
