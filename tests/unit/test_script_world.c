// Scripts in a running world: what they hear, what they can change, and how they fail.
#include "common/script/runtime/runtime.h"
#include "tests/unit/support/script_checks.h"

static const char GREETER[] = "function BeginPlay() print('begin ' .. MyActor:GetName()) end "
                              "function EndPlay() print('end ' .. MyActor:GetName()) end";
static const char WATCHER[] = "function OnOverlap(Mine, Other, Theirs, Point, Depth)"
                              "  assert(Mine == MyActor:GetRootComponent() and Depth > 0)"
                              "  assert(Theirs:GetOwner() == Other and Point.X)"
                              "  assert(Theirs:GetSceneId() ~= Mine:GetSceneId())"
                              "  print(MyActor:GetName() .. ' met ' .. Other:GetName()) end";
static const char WALKER[] = "function Tick() MyActor:AddWorldLocation(FVector(1, 0, 0)) end";

static int count_in(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

TEST(scripts_begin_and_end_with_their_owners_and_the_scenario_goes_first_and_last)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Name = 'old', Script = 'greet.lua' }"
                  "World:AddPawnScript('greet.lua')"
                  "World.OnPawnSpawned:Add(function(Pawn) print('spawned', Pawn) end)"
                  "World.OnPawnEnded:Add(print)",
                  "function BeginPlay() print('begin') end function EndPlay() print('end') end "
                  "function Tick() if World:GetFrame() == 1 then"
                  "  World:FindActor('old'):Destroy()"
                  "  World:SpawnTrigger{ Name = 'new', Script = 'greet.lua' }"
                  "elseif World:GetFrame() == 2 then"
                  "  GameMode:EndEpisode(World:GetPawns()[1], 'fell') end end"),
         {"greet.lua", GREETER});
    step(1, IDLE);
    assert_events("begin\nbegin old\nspawned\\tpawn_0\nbegin pawn_0\n");
    step(1, IDLE);
    assert_events("end old\nbegin new\n");
    assert_null(scripted_actor(&scripted, "old"));
    step(1, IDLE);
    assert_events("pawn_0\\tfell\nend pawn_0\nend new\nend\n");
    assert_null(scripted.host->sandbox);
}

TEST(an_overlap_is_reported_once_each_time_that_it_begins)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Name = 'zone', Location = V(300,0,0), Size = V(200,200,400),"
                  "                    Script = 'watch.lua' } World:AddPawnScript('watch.lua')",
                  ""),
         {"watch.lua", WATCHER});
    while (pawn(0)->state.position_cm.x <= 200 - 34) {
        assert_events("");
        step(1, FORWARD);
    }
    assert_events("zone met pawn_0\npawn_0 met zone\n");
    step(30, FORWARD);
    assert_events("");
    step(60, (Action){.move_forward = -1});
    assert_events("zone met pawn_0\npawn_0 met zone\n");
}

TEST(a_moving_actor_overlaps_a_still_one_but_not_the_floor_that_it_slides_on)
{
    OPEN(SCENARIO("World:SpawnBox{ Name = 'cart', Location = V(500,0,50),"
                  "                Script = { 'walk.lua', 'watch.lua' } }"
                  "World:SpawnBox{ Name = 'post', Location = V(610,0,0), Script = 'watch.lua' }",
                  ""),
         {"watch.lua", WATCHER}, {"walk.lua", WALKER});
    step(10, IDLE);
    assert_events("");
    step(5, IDLE);
    assert_events("cart met post\npost met cart\n");
}

TEST(a_shot_reaches_the_actor_that_it_hits_which_may_reward_and_vanish)
{
    OPEN(SCENARIO("World:SpawnTarget{ Location = V(500,0,160), Script = 'hit.lua' }"
                  "World:SpawnTarget{ Location = V(900,0,160), Script = 'hit.lua' }",
                  ""),
         {"hit.lua", "function OnHit(Shooter, Point) print(MyActor, Shooter, Point.X)"
                     "  GameMode:AddReward(Shooter, 5) MyActor:Destroy() MyActor:SetScale(2) end"});
    step(1, (Action){.fire = true});
    assert_events("target_1\\tpawn_0\\t450.0\n");
    assert_near(pawn(0)->reward, 6, 0);
    step(2, (Action){.fire = true});
    assert_events("target_2\\tpawn_0\\t850.0\n");
    assert_near(scripted.world->scene.actors.items[1].pose.scale.x, 1, 0);
    assert_null(scripted.host->sandbox);
}

TEST(input_adds_to_the_seats_and_what_comes_too_late_counts_in_the_next_frame)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Location = V(0,0,96), Script = 'pad.lua' }",
                  "function Tick() World:GetPawns()[1]:MoveForward(-1.5) end"),
         {"pad.lua", "function OnOverlap(_, Pawn) Pawn:Jump() end"});
    step(1, FORWARD);
    assert_near(pawn(0)->action.move_forward, -0.5, 0);
    assert_true(pawn(0)->state.grounded);
    step(1, FORWARD);
    assert_false(pawn(0)->state.grounded);
}

TEST(a_script_can_launch_a_pawn_and_hears_it_move)
{
    OPEN(SCENARIO("World:AddPawnScript('p.lua')", ""),
         {"p.lua", "MyActor.OnTransformChanged:Add(function(P) print(P:IsGrounded()) end) "
                   "function Tick() if World:GetFrame() == 3 then"
                   "  MyActor:SetVelocity(FVector(0, 0, 900)) end end"});
    step(4, IDLE);
    assert_events("false\n");
    assert_true(pawn(0)->state.position_cm.z > 125);
}

TEST(the_scenarios_rule_ends_one_pawn_and_the_standard_rules_another)
{
    OPEN(SCENARIO("World:SetGoal(V(0,0,96), V(9,9,9)) World:SetEndRules{ Goal = false }"
                  "World:SetTimeLimit(1)",
                  "function CheckEnd(Pawn)"
                  "  return World:GetTime() >= 0.5 and tostring(Pawn) == 'pawn_1' and 'goal' end"));
    world_spawn_pawn(scripted.world);
    step(15, IDLE);
    assert_int_equal(pawn(0)->end_reason, END_NONE);
    assert_int_equal(pawn(1)->end_reason, END_GOAL);
    assert_near(pawn(1)->reward, 10, 1e-9);
    step(15, IDLE);
    assert_int_equal(pawn(0)->end_reason, END_TIMEOUT);
}

TEST(a_reason_that_recordings_cannot_hold_is_an_error)
{
    OPEN(SCENARIO("", "function CheckEnd() return 'manual_abort' end"));
    step(2, IDLE);
    assert_int_equal(pawn(0)->end_reason, END_NONE);
    assert_events(
        "script_error {\"file\":\"main.lua\",\"line\":1,\"message\":\"CheckEnd's result cannot "
        "be \\\"manual_abort\\\", which is for an end from outside the world\"}\n");
}

TEST(without_a_goal_the_origin_is_nothing_special)
{
    OPEN(SCENARIO("", ""));
    step(5, FORWARD);
    assert_int_equal(pawn(0)->end_reason, END_NONE);
    assert_near(pawn(0)->reward, 0, 0);
}

TEST(an_events_json_has_its_keys_in_order_and_its_numbers_exact)
{
    OPEN(SCENARIO("GameMode:RecordEvent('e', { z = 0.1, b = { 1, 2.0 }, a = 1 / 3, m = -0.0 })",
                  ""));
    step(1, IDLE);
    assert_events("e {\"a\":0.33333333333333331,\"b\":[1,2],\"m\":0,\"z\":0.1}\n");
}

TEST(a_failing_script_stops_alone_with_its_listeners_and_coroutines)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Name = 'a', Script = { 'bad.lua', 'walk.lua', 'no.lua' } }",
                  ""),
         {"walk.lua", WALKER},
         {"bad.lua", "MyActor.OnTransformChanged:Add(print) function EndPlay() print('end') end\n"
                     "StartCoroutine(function() coroutine.yield() print('woke') end)\n"
                     "function Tick() error('oops') end"});
    step(5, IDLE);
    assert_events("script_error {\"file\":\"no.lua\",\"line\":0,\"message\":\"no such file\"}\n"
                  "script_error {\"file\":\"bad.lua\",\"line\":3,\"message\":\"oops\"}\n");
    assert_near(scripted_actor(&scripted, "a")->pose.location_cm.x, 5, 0);
    assert_int_equal(pawn(0)->end_reason, END_NONE);
}

TEST(an_endless_loop_stops_the_script_that_has_it_wherever_it_is)
{
    static const char *const LOOPS[] = {
        "while true do end",
        "function BeginPlay() while true do end end",
        "function Tick() while true do MyActor:SetScale(1) end end",
        "StartCoroutine(function() coroutine.yield() while true do end end)",
        "MyActor.OnTransformChanged:Add(function() while true do end end)",
        "MyActor.OnTransformChanged:Add(function() error('not a loop') end)",
    };
    for (size_t i = 0; i < COUNT_OF(LOOPS); i++) {
        const ScriptFile files[] = {
            SCENARIO(
                "World:SpawnTrigger{ Name = 'a', Script = { 'loop.lua', 'walk.lua', 'ear.lua' } }",
                ""),
            {"loop.lua", LOOPS[i]},
            {"walk.lua", WALKER},
            {"ear.lua", "MyActor.OnTransformChanged:Add(function() for _ = 1, 500 do end end)"},
            {NULL}};
        script_open(files);
        step(5, IDLE);
        const char *notes = scripted_take_events(&scripted);
        assert_contains(notes, "{\"file\":\"loop.lua\",\"line\":1,");
        assert_int_equal(count_in(notes, "script_error"), 1);
        assert_near(scripted_actor(&scripted, "a")->pose.location_cm.x, 5, 0);
    }
}

TEST(when_scripts_overspend_together_the_heaviest_stops_and_not_the_last)
{
    OPEN(SCENARIO("World:SpawnBox{ Script = { 'heavy.lua', 'light.lua' } }", ""),
         {"heavy.lua", "function Tick() for _ = 1, 250000 do end end"},
         {"light.lua", "function Tick() for _ = 1, 100000 do end end"});
    step(3, IDLE);
    const char *notes = scripted_take_events(&scripted);
    assert_contains(notes, "heavy.lua");
    assert_int_equal(count_in(notes, "script_error"), 1);
}

TEST(many_endless_loops_cost_little_more_than_one)
{
    OPEN(
        SCENARIO("World.Data.n = 0 for _ = 1, 100 do World:SpawnTrigger{ Script = 'loop.lua' } end",
                 "function Tick() if World:GetFrame() == 1 then print(World.Data.n) end end"),
        {"loop.lua", "function Tick() local d = World.Data while true do d.n = d.n + 1 end end"});
    step(1, IDLE);
    assert_int_equal(count_in(scripted_take_events(&scripted), "script_error"), 100);
    step(1, IDLE);
    long turns = strtol(scripted_take_events(&scripted), NULL, 10);
    assert_in_range(turns, 1, SANDBOX_FRAME_BUDGET);
}

TEST(a_script_that_attaches_itself_without_end_meets_a_limit)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Script = 'split.lua' }", ""),
         {"split.lua", "for _ = 1, 2 do World:SpawnTrigger{ Script = 'split.lua' } end"});
    step(30, IDLE);
    assert_contains(scripted_take_events(&scripted), "script_error");
    assert_in_range(scripted.world->scene.actors.count, 256, 4097);
}

TEST(a_halt_for_memory_stops_everything_for_good)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Name = 'a', Script = 'walk.lua' }", ""),
         {"walk.lua", WALKER});
    step(2, IDLE);
    assert_false(script_host_is_over_memory(scripted.host));
    script_host_halt_for_memory(scripted.host);
    assert_false(scripted_reload(&scripted, "walk.lua", WALKER));
    world_spawn_pawn(scripted.world);
    step(2, IDLE);
    assert_contains(scripted_take_events(&scripted), "script_error {\"file\":\"main.lua\"");
    assert_near(scripted_actor(&scripted, "a")->pose.location_cm.x, 2, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(scripts_begin_and_end_with_their_owners_and_the_scenario_goes_first_and_last),
        SCRIPT_TEST(an_overlap_is_reported_once_each_time_that_it_begins),
        SCRIPT_TEST(a_moving_actor_overlaps_a_still_one_but_not_the_floor_that_it_slides_on),
        SCRIPT_TEST(a_shot_reaches_the_actor_that_it_hits_which_may_reward_and_vanish),
        SCRIPT_TEST(input_adds_to_the_seats_and_what_comes_too_late_counts_in_the_next_frame),
        SCRIPT_TEST(a_script_can_launch_a_pawn_and_hears_it_move),
        SCRIPT_TEST(the_scenarios_rule_ends_one_pawn_and_the_standard_rules_another),
        SCRIPT_TEST(a_reason_that_recordings_cannot_hold_is_an_error),
        SCRIPT_TEST(without_a_goal_the_origin_is_nothing_special),
        SCRIPT_TEST(an_events_json_has_its_keys_in_order_and_its_numbers_exact),
        SCRIPT_TEST(a_failing_script_stops_alone_with_its_listeners_and_coroutines),
        SCRIPT_TEST(an_endless_loop_stops_the_script_that_has_it_wherever_it_is),
        SCRIPT_TEST(when_scripts_overspend_together_the_heaviest_stops_and_not_the_last),
        SCRIPT_TEST(many_endless_loops_cost_little_more_than_one),
        SCRIPT_TEST(a_script_that_attaches_itself_without_end_meets_a_limit),
        SCRIPT_TEST(a_halt_for_memory_stops_everything_for_good),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
