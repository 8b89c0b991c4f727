// Every actor that a shipped world shows has a class, so that `semantic` has no unnamed pixel.
#include "common/scene/actor_class.h"
#include "server/core/world_runner.h"
#include "server/scenario/shipped_scenarios.h"
#include "tests/unit/support/check.h"

#define SEED_COUNT 4
#define PLAYED_FRAMES 60

static void require_classes(const char *scenario, const Scene *scene)
{
    array_for_each (actor, &scene->actors)
        require(!(actor->flags & ACTOR_VISIBLE) || actor_class_name(actor)[0],
                "%s: %s has no class", scenario, actor->name);
}

// Pawns walk, turn and fire, which adds their bodies, flashes and shot marks.
static void play(WorldRunner *runner, const char *scenario)
{
    Action actions[WORLD_PAWNS_MAX] = {0};
    for (int i = 0; i < (runner->is_shared ? 2 : 1); i++) {
        if (runner->is_shared)
            world_runner_enter(runner, world_runner_join(runner));
        else
            world_spawn_pawn(runner->world);
        actions[i] = (Action){.move_forward = 1, .look_yaw = 0.2F, .fire = true};
    }
    for (int frame = 0; frame < PLAYED_FRAMES; frame++) {
        world_step(runner->world, actions);
        require_classes(scenario, &runner->world->scene);
    }
}

TEST(no_visible_actor_of_a_shipped_world_lacks_a_class)
{
    size_t count = 0;
    for (const Scenario *scenario; (scenario = scenario_shipped_at(count)); count++) {
        for (int64_t seed = 0; seed < SEED_COUNT; seed++) {
            WorldRunner runner;
            Error error;
            require(world_runner_build(&runner, &(WorldDef){scenario, NULL, seed, ""}, &error),
                    "%s", error.message);
            require_classes(scenario->name, &runner.world->scene);
            if (seed == 0)
                play(&runner, scenario->name);
            world_runner_free(&runner);
        }
    }
    assert_true(count >= 12);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_visible_actor_of_a_shipped_world_lacks_a_class),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
