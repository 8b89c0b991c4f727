// The rules of `arena`, and the bot that fights in it.
#include "client/bot/bot.h"
#include "client/lib/client.h"
#include "common/base/text.h"
#include "server/core/world_runner.h"
#include "server/scenario/shipped_scenarios.h"
#include "tests/unit/support/check.h"

static WorldRunner world_runner;
static World *world;

static const Pawn *pawn(PawnId id)
{
    return &world->pawns.items[id];
}

static void refuse_script_errors(void *unused, const ScriptEvent *note)
{
    (void)unused;
    require(!text_equal(note->name, SCRIPT_EVENT_ERROR), "%s", note->data);
}

// Even pawns are on team 1, and odd ones on team 2.
static void open_arena(int64_t seed, int pawns)
{
    if (world)
        world_runner_free(&world_runner);
    Error error;
    require(world_runner_build(&world_runner,
                               &(WorldDef){scenario_shipped("arena"), NULL, seed, ""}, &error),
            "%s", error.message);
    world = world_runner.world;
    script_event_delegate_add(&world->on_script_event, refuse_script_errors, NULL);
    for (int i = 0; i < pawns; i++)
        world_runner_enter(&world_runner, world_runner_join(&world_runner));
}

// Bit n of `firing` is pawn n's trigger.
static void step(int frames, unsigned firing)
{
    Action actions[WORLD_PAWNS_MAX] = {0};
    for (int i = 0; i < MATCH_SEATS_MAX; i++)
        actions[i].fire = firing >> i & 1;
    for (int i = 0; i < frames; i++)
        world_step(world, actions);
}

// On the lane along the left wall, which cover leaves free.
static void place(PawnId id, double x_cm, double yaw_deg)
{
    world_place_pawn(world, id, &(PawnState){{x_cm, -1064, 98.15}, .yaw_deg = yaw_deg, true});
}

// Pawn 1 faces pawn 0, and has pawn 2 at its back.
static void line_up(int64_t seed)
{
    open_arena(seed, 3);
    place(0, -300, 0);
    place(1, 0, 180);
    place(2, 300, 180);
    step(1, 0);
}

static void volleys(int count, unsigned firing)
{
    for (int i = 0; i < count; i++) {
        step(9, 0);
        step(1, firing);
    }
}

TEST(teams_stay_balanced_as_pawns_come_and_go_and_no_two_share_a_start)
{
    open_arena(0, 16);
    for (int i = 0; i < 16; i++) {
        assert_int_equal(pawn(i)->team, 1 + i % 2);
        assert_int_equal(pawn(i)->health, 100);
        assert_true((pawn(i)->state.position_cm.x > 0) == i % 2);
        for (int j = 0; j < i; j++)
            assert_true(vec3_distance(pawn(i)->state.position_cm, pawn(j)->state.position_cm) >
                        100);
    }
    world_runner_leave(&world_runner, 3);
    world_runner_leave(&world_runner, 5);
    for (int i = 16; i < 18; i++) {
        world_runner_join(&world_runner);
        assert_int_equal(pawn(i)->team, 2);
    }
}

TEST(every_solid_has_a_twin_across_the_centre)
{
    for (int seed = 0; seed < 20; seed++) {
        open_arena(seed, 0);
        array_for_each (actor, &world->scene.actors) {
            int twins = 0;
            array_for_each (other, &world->scene.actors)
                twins += vec3_distance(vec3_mul(actor->pose.location_cm, (Vec3){-1, -1, 1}),
                                       other->pose.location_cm) < 1e-9 &&
                         vec3_distance(actor->size_cm, other->size_cm) < 1e-9;
            assert_int_equal(twins, 1);
        }
    }
}

TEST(two_who_kill_each_other_in_one_frame_both_score_and_respawn)
{
    line_up(0);
    volleys(2, 3);
    assert_int_equal(pawn(0)->health, 32);
    volleys(1, 3);
    for (int i = 0; i < 2; i++) {
        assert_int_equal(world->scores[i], 1);
        assert_int_equal(pawn(i)->health, 100);
        assert_near(pawn(i)->reward, 0, 1e-12);
        assert_near(fabs(pawn(i)->state.position_cm.x), 1580, 0);
    }
}

TEST(sixteen_may_die_in_one_frame_within_the_scripts_budget)
{
    open_arena(0, 16);
    for (int i = 0; i < 16; i++)
        place(i, 100 * i - 800, 180 * (i % 2));
    volleys(3, 0xffff);
    assert_int_equal(world->scores[0], 8);
    assert_int_equal(world->scores[1], 8);
}

TEST(a_shared_kill_counts_once_and_goes_to_either_shooter)
{
    int firsts = 0;
    for (int seed = 0; seed < 200; seed++) {
        line_up(seed);
        volleys(2, 5);
        assert_int_equal(world->scores[0], 1);
        assert_near(pawn(0)->reward + pawn(2)->reward, 1.16, 1e-12);
        firsts += pawn(0)->reward > 1;
    }
    assert_in_range(firsts, 80, 120);
}

TEST(team_mates_do_not_hurt_each_other)
{
    line_up(0);
    place(1, 900, 0);
    volleys(2, 1);
    assert_int_equal(pawn(0)->last_shot_actor, pawn(2)->body);
    assert_int_equal(pawn(2)->health, 100);
}

TEST(a_rewound_shot_does_not_hurt_one_who_has_respawned)
{
    line_up(0);
    volleys(3, 1);
    int32_t death_frame = world->frame;
    step(1, 2); // which drops its shield
    step(10, 0);
    world_set_rewind(world, 0, death_frame - 1);
    step(1, 1);
    assert_int_equal(pawn(0)->last_shot_actor, pawn(1)->body);
    assert_int_equal(pawn(1)->health, 100);
}

TEST(a_respawned_pawn_is_shielded_for_a_second)
{
    line_up(0);
    volleys(3, 1);
    place(1, 0, 180);
    volleys(2, 1);
    assert_int_equal(pawn(1)->health, 100);
    volleys(1, 1);
    assert_int_equal(pawn(1)->health, 66);
}

TEST(no_rate_of_fire_kills_sooner_than_three_shots_a_second)
{
    for (int interval = 1; interval <= 12; interval++) {
        line_up(0);
        int frames = 0;
        for (; frames < 200 && !world->scores[0]; frames++)
            step(1, frames % interval == 0);
        assert_true(interval == 10 ? frames == 21 : frames > 21);
        assert_true(interval > 3 || pawn(1)->health == 66);
    }
}

// Fighters

static void show(SimtraceSeat *seat)
{
    const Pawn *own = pawn(seat->joined.pawn);
    world_snapshot_for(world, own->id, INT32_MAX, &seat->latest_snapshot);
    seat->state.frame = own->frame;
    client_state_from_pawn(&own->state, &seat->scene, &seat->state);
}

// Two against two, for 20 seconds.
static void fight(int64_t seed, const double skills[2])
{
    SimtraceSeat *seats = memory_new(4, sizeof *seats);
    Bot *bots[4];
    open_arena(seed, 4);
    for (int i = 0; i < 4; i++) {
        seats[i].joined.pawn = i;
        scene_rewind(&seats[i].scene, &world->scene);
        show(&seats[i]);
        bots[i] = bot_create(BOT_FIGHTER, &seats[i], seed, 0, skills[i % 2]);
    }
    for (int frame = 0; frame < 20 * FRAMES_PER_SECOND; frame++) {
        Action actions[4];
        for (int i = 0; i < 4; i++) {
            show(&seats[i]);
            SimtraceAction wish = bot_decide(bots[i], &seats[i], &seats[i].state).action;
            actions[i] = action_from_public(&wish);
            assert_true(action_clamp(&actions[i]));
        }
        world_step(world, actions);
    }
    for (int i = 0; i < 4; i++) {
        bot_destroy(bots[i]);
        scene_free(&seats[i].scene);
        snapshot_free(&seats[i].latest_snapshot);
    }
    free(seats);
}

TEST(the_team_with_more_skill_wins_from_either_side)
{
    for (int level = 0; level < 2; level++) {
        int kills[2] = {0};
        for (int seed = 0; seed < 10; seed++) {
            int better = seed % 2;
            double skills[2];
            skills[better] = 0.5 * (level + 1);
            skills[1 - better] = 0.5 * level;
            fight(seed, skills);
            kills[0] += world->scores[1 - better];
            kills[1] += world->scores[better];
        }
        print_message("skill %.1f against %.1f: %d kills to %d\n", 0.5 * (level + 1), 0.5 * level,
                      kills[1], kills[0]);
        assert_true(kills[1] >= 15 && kills[1] > 2 * kills[0]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(teams_stay_balanced_as_pawns_come_and_go_and_no_two_share_a_start),
        cmocka_unit_test(every_solid_has_a_twin_across_the_centre),
        cmocka_unit_test(two_who_kill_each_other_in_one_frame_both_score_and_respawn),
        cmocka_unit_test(sixteen_may_die_in_one_frame_within_the_scripts_budget),
        cmocka_unit_test(a_shared_kill_counts_once_and_goes_to_either_shooter),
        cmocka_unit_test(team_mates_do_not_hurt_each_other),
        cmocka_unit_test(a_rewound_shot_does_not_hurt_one_who_has_respawned),
        cmocka_unit_test(a_respawned_pawn_is_shielded_for_a_second),
        cmocka_unit_test(no_rate_of_fire_kills_sooner_than_three_shots_a_second),
        cmocka_unit_test(the_team_with_more_skill_wins_from_either_side),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    world_runner_free(&world_runner);
    return failures;
}
