// One scripted world at a time, as a cmocka fixture.
#pragma once

#include "tests/unit/support/check.h"
#include "tests/unit/support/scripted.h"

#define SCRIPT_TEST(name) cmocka_unit_test_teardown(name, script_tear_down)

// A scenario with a start at the origin, a wide floor, and more.
#define SCENARIO(build, rest)                                                                 \
    {                                                                                         \
        "main.lua",                                                                           \
            "V = FVector.new function Build(World, seed, params) World:AddStart(V(0,0,96))"   \
            " World:SpawnBox{ Name = 'floor', Location = V(0,0,-10), Size = V(9000,9000,20) " \
            "} " build " end " rest                                                           \
    }

// Builds a world from files, of which the first is the scenario, and spawns a pawn.
#define OPEN(...)                                            \
    static const ScriptFile files[] = {__VA_ARGS__, {NULL}}; \
    script_open(files)

#define assert_events(expected) assert_string_equal(scripted_take_events(&scripted), expected)

static const Action IDLE = {0}, FORWARD = {.move_forward = 1};

static Scripted scripted;

static inline int script_tear_down(void **state)
{
    (void)state;
    if (scripted.world)
        scripted_close(&scripted);
    scripted = (Scripted){0};
    return 0;
}

static inline void script_open(const ScriptFile *files)
{
    script_tear_down(NULL);
    scripted_open(&scripted, files, 0, NULL, 0);
    require(scripted.host, "%s", scripted.error.message);
    world_spawn_pawn(scripted.world);
}

static inline void step(int frames, Action action)
{
    scripted_step(&scripted, frames, action);
}

static inline const Pawn *pawn(PawnId id)
{
    return &scripted.world->pawns.items[id];
}
