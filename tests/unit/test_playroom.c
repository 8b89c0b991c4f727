// The rules of `playroom`.
#include "common/base/text.h"
#include "common/sim/grab.h"
#include "common/sim/world_physics.h"
#include "server/core/world_runner.h"
#include "server/scenario/shipped_scenarios.h"
#include "tests/unit/support/check.h"

#define USE 1U

static WorldRunner runner;
static World *world;

static void refuse_script_errors(void *unused, const ScriptEvent *event)
{
    (void)unused;
    require(!text_equal(event->name, SCRIPT_EVENT_ERROR), "%s", event->data);
}

static void open_playroom(int64_t seed, int pawns)
{
    Error error;
    require(world_runner_build(&runner, &(WorldDef){scenario_shipped("playroom"), NULL, seed, ""},
                               &error),
            "%s", error.message);
    world = runner.world;
    script_event_delegate_add(&world->on_script_event, refuse_script_errors, NULL);
    for (int i = 0; i < pawns; i++)
        world_runner_enter(&runner, world_runner_join(&runner));
}

// Pawn 0 acts in the first frame.
static void step(int frames, Action action)
{
    Action actions[WORLD_PAWNS_MAX] = {action};
    for (int i = 0; i < frames; i++) {
        world_step(world, actions);
        actions[0] = (Action){0};
    }
}

static ActorId find(const char *name)
{
    array_for_each (actor, &world->scene.actors)
        if (text_equal(actor->name, name))
            return actor->id;
    fail();
    return ACTOR_NONE;
}

static BodyState body(ActorId id)
{
    return physics_body_state(world->physics, id);
}

TEST(nothing_moves_until_a_player_does)
{
    for (int64_t seed = 0; seed < 12; seed++) {
        open_playroom(seed, 4);
        Array(Actor) built = {0};
        array_for_each (actor, &world->scene.actors)
            if (world_has_body(world, actor->id))
                array_push(&built, *actor);
        assert_true(built.count > 50);
        step(FRAMES_PER_SECOND, (Action){0});
        array_for_each (actor, &built) {
            BodyState now = body(actor->id);
            double moved_cm = vec3_distance(now.pose.location_cm, actor->pose.location_cm);
            require(now.asleep && moved_cm < 0.5, "seed %d: %s has moved %g cm", (int)seed,
                    actor->name, moved_cm);
        }
        array_free(&built);
        world_runner_free(&runner);
    }
}

TEST(use_picks_up_and_drops_and_fire_throws)
{
    open_playroom(0, 1);
    ActorId ball = find("ball_1");
    world_place_pawn(world, 0, &(PawnState){{80, -400, 98.15}, .yaw_deg = 90, true});
    for (int throws = 0; throws < 2; throws++) {
        world_move_actor(world, ball, pose_at((Vec3){80, -200, 162}));
        step(15, (Action){.declared = USE});
        assert_int_equal(grab_held(world, 0), ball);
        step(2, throws ? (Action){.fire = true} : (Action){.declared = USE});
        assert_true(grab_held(world, 0) == ACTOR_NONE);
        double speed_cm_s = body(ball).velocity.linear_cm_s.y;
        require(throws ? speed_cm_s > 590 : fabs(speed_cm_s) < 1, "it leaves at %g", speed_cm_s);
    }
    world_runner_free(&runner);
}

TEST(use_opens_the_door_from_either_side)
{
    for (int side = -1; side <= 1; side += 2) {
        open_playroom(1, 1);
        ActorId door = find("door");
        Vec3 shut_cm = body(door).pose.location_cm;
        Vec3 place_cm = {shut_cm.x + side * 100, shut_cm.y, 98.15};
        world_place_pawn(world, 0, &(PawnState){place_cm, .yaw_deg = side < 0 ? 0 : 180, true});
        step(2 * FRAMES_PER_SECOND, (Action){.declared = USE});
        require(fabs(body(door).hinge_deg) > 80, "it is at %g", body(door).hinge_deg);
        assert_true((body(door).pose.location_cm.x - shut_cm.x) * side < 0);
        world_runner_free(&runner);
    }
}

TEST(a_pawn_that_lands_on_the_seesaw_lifts_its_block)
{
    open_playroom(2, 1);
    ActorId seesaw = find("seesaw_1"), block = seesaw + 1;
    Vec3 pivot_cm = body(seesaw).pose.location_cm, block_cm = body(block).pose.location_cm;
    Vec3 above_cm = {2 * pivot_cm.x - block_cm.x, 2 * pivot_cm.y - block_cm.y, 220};
    world_place_pawn(world, 0, &(PawnState){above_cm});
    double highest_cm = 0;
    for (int frame = 0; frame < 2 * FRAMES_PER_SECOND; frame++) {
        step(1, (Action){0});
        highest_cm = greater(highest_cm, body(block).pose.location_cm.z);
    }
    require(highest_cm > block_cm.z + 40, "it rose from %g to %g", block_cm.z, highest_cm);
    world_runner_free(&runner);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_moves_until_a_player_does),
        cmocka_unit_test(use_picks_up_and_drops_and_fire_throws),
        cmocka_unit_test(use_opens_the_door_from_either_side),
        cmocka_unit_test(a_pawn_that_lands_on_the_seesaw_lifts_its_block),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
