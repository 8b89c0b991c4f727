// Rigid bodies in a running world: with scripts, with pawns, and past the limits.
#include "common/base/text.h"
#include "common/script/contacts.h"
#include "common/sim/slide.h"
#include "common/sim/world_physics.h"
#include "tests/unit/support/script_checks.h"

#define STANDING_CM 98.15
#define CRATE(keys) "Crate = World:SpawnBox{ Name = 'crate', Size = V(60,60,60), " keys " } "
#define WALL "World:SpawnBox{ Name = 'wall', Location = V(605,0,200), Size = V(10,2000,400) } "
#define AT_FRAME(frame, code)                                                                 \
    "function Tick() Pawn = World:GetPawns()[1] if World:GetFrame() == " #frame " then " code \
    " end end"

static void open_with(const char *format, double number)
{
    static char text[2048];
    static ScriptFile files[] = {{"main.lua", text}, {NULL}};
    const char *mark = strchr(format, '@');
    TEXT_FORMAT(text, "%.*s%g%s", (int)(mark - format), format, number, mark + 1);
    script_open(files);
}

// The scenario, with a number in place of its @.
#define OPEN_WITH(number, scenario) open_with(((ScriptFile)scenario).text, number)

static Vec3 place_of(const char *name)
{
    return scripted_actor(&scripted, name)->pose.location_cm;
}

static Vec3 pawn_cm(void)
{
    return pawn(0)->state.position_cm;
}

static int count_in(const char *text, const char *part)
{
    int count = 0;
    for (; (text = strstr(text, part)); text++)
        count++;
    return count;
}

static void assert_has(const char *text, const char *part)
{
    require(strstr(text, part), "'%s' lacks '%s'", text, part);
}

TEST(a_body_waits_for_the_first_frame_then_falls_and_both_actors_hear_of_its_landing)
{
    OPEN(SCENARIO(
             CRATE("Location = V(500,0,520), Mass = 2, Script = 'hear.lua'") "World:FindActor('"
                                                                             "floor'):AttachScript("
                                                                             "'hear.lua')",
             ""),
         {"hear.lua",
          "function OnContact(Other, Point, Normal, Impulse)"
          "  assert(Impulse > 1800 and Impulse < 2100 and math.abs(Point.X - 500) < 5)"
          "  print(MyActor:GetName() .. ' ' .. Other:GetName() .. ' ' .. Normal.Z) end"});
    assert_near(place_of("crate").z, 520, 0);
    step(15, IDLE);
    assert_near(place_of("crate").z, 520 - 980.0 / 8, 1e-6);
    assert_near(world_actor_velocity(scripted.world, 1).linear_cm_s.z, -490, 1e-6);
    step(60, IDLE);
    assert_near(place_of("crate").z, 30, 0.2);
    const char *events = scripted_take_events(&scripted);
    assert_has(events, "contact {\"actor\":\"crate\",\"other\":\"floor\",");
    assert_has(events, "\"normal\":[0.000,0.000,1.000],\"speed_cm_s\":9");
    assert_has(events, "crate floor 1.0\n");
    assert_has(events, "floor crate -1.0\n");
    assert_int_equal(count_in(events, "\n"), 3);
}

TEST(a_resting_tower_makes_no_events_and_a_downpour_only_a_few_a_frame)
{
    OPEN(SCENARIO("for i = 0, 7 do " CRATE(
                      "Location = V(500,0,30 + 60 * i), Mass = 50") " end "
                                                                    "for i = 1, 30 do " CRATE(
                                                                        "Location = V(-500,70 * "
                                                                        "i,520), Mass = i") " end",
                  ""));
    step(25, IDLE);
    assert_events("");
    step(30, IDLE);
    assert_int_equal(count_in(scripted_take_events(&scripted), "contact {"),
                     CONTACT_EVENTS_PER_FRAME);
}

TEST(a_pawn_hears_of_a_projectile_that_has_destroyed_itself)
{
    OPEN(SCENARIO(
             "World:AddPawnScript('pawn.lua') World:SpawnSphere{ Name = 'ball', Radius = 5,"
             "Location = V(900,0,120), Mass = 1, Velocity = V(-9000,0,0), Script = 'ball.lua' }",
             ""),
         {"pawn.lua", "function OnContact(Other) print('hit by', Other, Other:IsValid()) end"},
         {"ball.lua", "function OnContact(Other) assert(Other:IsPawn()) MyActor:Destroy() end"});
    step(10, IDLE);
    assert_has(scripted_take_events(&scripted), "hit by\\tball\\tfalse\n");
    assert_int_equal(world_body_count(scripted.world), 0);
}

TEST(a_body_overlaps_a_trigger_but_nothing_that_it_collides_with)
{
    OPEN(SCENARIO("World:FindActor('floor'):AttachScript('hear.lua')"
                  "World:SpawnTrigger{ Name = 'hoop', Location = V(500,0,250) }"
                  "World:SpawnBox{ Location = V(500,0,50), Mass = 9, Script = 'hear.lua' }"
                  "World:SpawnBox{ Location = V(0,0,400), Mass = 900, Script = 'hear.lua' }"
                  "World:SpawnSphere{ Name = 'ball', Location = V(500,0,500), Mass = 2,"
                  "  Radius = 20, Script = 'hear.lua' }",
                  ""),
         {"hear.lua", "function OnOverlap(_, Other) print('overlap', MyActor, Other) end"});
    step(40, IDLE);
    const char *events = scripted_take_events(&scripted);
    assert_has(events, "overlap\\tball\\thoop\n");
    assert_int_equal(count_in(events, "overlap"), 1);
}

TEST(a_pawn_pushes_a_light_crate_steadily_and_is_stopped_by_a_heavy_one)
{
    static const double CASES[][3] = {
        {2, 1500, 1900}, {20, 1200, 1900}, {60, 400, 1500}, {500, 135, 137}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        OPEN_WITH(CASES[i][0], SCENARIO("World:SpawnBox{ Name = 'crate', Size = V(160,160,60),"
                                        "Location = V(250,0,30), Mass = @ }",
                                        ""));
        step(20, FORWARD);
        for (int frame = 0; frame < 70; frame++) {
            double speed_cm_s = pawn(0)->state.velocity_cm_s.x;
            step(1, FORWARD);
            assert_true(pawn(0)->state.velocity_cm_s.x > speed_cm_s - 10);
        }
        assert_in_range(pawn_cm().x, CASES[i][1], CASES[i][2]);
        assert_near(place_of("crate").x - pawn_cm().x, 114, 3);
    }
}

TEST(a_pawn_rides_a_sliding_raft_and_tips_a_see_saw)
{
    OPEN(SCENARIO(
        "World:SpawnBox{ Name = 'raft', Size = V(300,300,20), Location = V(0,900,10),"
        "Mass = 200, Friction = 0, Velocity = V(200,0,0) }"
        "Plank = World:SpawnBox{ Name = 'plank', Size = V(600,100,10), Location = V(0,-900,60), "
        "Mass = 30 }"
        "World:AddHinge{ Actor = Plank, Pivot = V(0,-900,60), Axis = V(0,1,0), Min = -8, Max = 8 }",
        "function Tick() local places = { [0] = V(0,900,118.15), [60] = V(200,-900,165) }"
        "local place = places[World:GetFrame()]"
        "if place then World:GetPawns()[1]:SetLocation(place) end end"));
    step(60, IDLE);
    assert_near(place_of("raft").x, 400, 1);
    assert_near(pawn_cm().x, 400, 8);
    step(60, IDLE);
    assert_near(fabs(physics_body_state(scripted.world->physics, 2).hinge_deg), 8, 0.2);
    assert_true(pawn(0)->state.grounded);
    assert_near(pawn_cm().z, 65 - 28 + STANDING_CM, 5);
    assert_near(pawn(0)->state.yaw_deg, 0, 0);
}

TEST(no_body_launches_a_pawn_or_puts_it_through_a_wall)
{
    for (int speed = 0; speed <= 6000; speed += 1500) {
        OPEN_WITH(
            speed,
            SCENARIO(WALL "Speed = @",
                     "function Tick() local frame = World:GetFrame()"
                     "  if frame == 0 then World:GetPawns()[1]:SetLocation(V(565,0,98.15)) end"
                     "  if frame % 5 == 1 then"
                     "    local spawn = frame % 2 == 0 and World.SpawnBox or World.SpawnSphere"
                     "    spawn(World, { Location = V(565 - Speed / 10, math.random(-40,40), "
                     "math.random(50,200)),"
                     "      Mass = 10 ^ math.random(0,4), Velocity = V(Speed,0,0) }) end end"));
        for (int frame = 0; frame < 60; frame++) {
            step(1, IDLE);
            assert_near(pawn_cm().x, 536, 30);
            assert_near(pawn_cm().z, STANDING_CM, STEP_HEIGHT_CM);
        }
    }
}

TEST(a_pawn_walks_out_of_a_heavy_body_that_was_spawned_around_it)
{
    OPEN(SCENARIO("", AT_FRAME(0, "World:SpawnBox{ Name = 'crate', Size = V(300,300,300),"
                                  "Location = V(0,0,150), Mass = 5000 }")));
    step(30, FORWARD);
    assert_true(pawn_cm().x > 400);
    step(60, (Action){.move_forward = -1});
    assert_near(pawn_cm().x - place_of("crate").x, 184, 1);
}

TEST(a_held_body_follows_the_eye_blocks_no_step_and_is_thrown)
{
    OPEN(SCENARIO(
        CRATE("Location = V(150,0,30), Mass = 10"),
        "function Tick() local Pawn, frame = World:GetPawns()[1], World:GetFrame()"
        "  if frame == 0 then assert(Pawn:Grab(Crate) and Pawn:GetHeld() == Crate) end"
        "  if frame == 5 then Crate:SetStyle{ Solid = true } assert(Crate:GetStyle().BlocksPawns) "
        "end"
        "  if frame == 120 then Pawn:Release(1000) assert(Pawn:GetHeld() == nil) end end"));
    for (int frame = 0; frame < 45; frame++) {
        step(1, FORWARD);
        assert_false(pawn(0)->collision);
    }
    assert_near(place_of("crate").x - pawn_cm().x, 132, 5);
    assert_near(place_of("crate").z, STANDING_CM + EYE_HEIGHT_CM, 3);
    step(36, (Action){.look_yaw = 1});
    step(39, IDLE);
    assert_near(place_of("crate").y - pawn_cm().y, 132, 1);
    assert_near(scripted_actor(&scripted, "crate")->axes.forward.y, 1, 1e-3);
    step(1, IDLE);
    assert_near(world_actor_velocity(scripted.world, 1).linear_cm_s.y, 1000, 1);
    assert_true(scripted_actor(&scripted, "crate")->flags & ACTOR_BLOCKS_PAWNS);
    assert_int_equal(count_in(scripted_take_events(&scripted), "script_error"), 0);
}

TEST(a_held_body_stops_at_a_wall_and_never_lifts_its_holder)
{
    OPEN(
        SCENARIO(WALL CRATE("Location = V(150,0,30), Mass = 10"), AT_FRAME(0, "Pawn:Grab(Crate)")));
    step(60, FORWARD);
    assert_near(place_of("crate").x, 570, 2);
    for (int frame = 0; frame < 100; frame++) {
        step(1, (Action){.look_pitch = 1, .jump = frame > 40});
        assert_true(pawn_cm().z < STANDING_CM + 140);
    }
    assert_int_equal(pawn(0)->grab.body, 2);
}

TEST(a_body_is_let_go_when_it_is_stuck_teleported_or_destroyed_or_its_holder_is_gone)
{
    for (int cause = 0; cause <= 5; cause++) {
        OPEN_WITH(
            cause,
            SCENARIO(CRATE("Location = V(150,0,30), Mass = 10") "Cause = @",
                     "function Tick() local Pawn, frame = World:GetPawns()[1], World:GetFrame()"
                     "  if frame == 0 then Pawn:Grab(Crate) end if frame ~= 20 then return end"
                     "  if Cause == 1 then Pawn:SetLocation(V(0,900,99))"
                     "  elseif Cause == 2 then Crate:SetLocation(V(0,900,30))"
                     "  elseif Cause == 3 then Crate:Destroy()"
                     "  elseif Cause == 4 then GameMode:EndEpisode(Pawn, 'fell')"
                     "  elseif Cause == 5 then World:SpawnBox{ Location = V(60,0,0), Size = "
                     "V(9,900,900) } end end"));
        step(20, IDLE);
        step(cause == 5 ? 40 : 2, (Action){.move_forward = -1});
        assert_int_equal(pawn(0)->grab.body, cause == 0 ? 1 : ACTOR_NONE);
    }
}

TEST(only_a_free_light_body_within_reach_can_be_grabbed)
{
    OPEN(SCENARIO(
        CRATE("Location = V(150,0,30), Mass = 10") "Heavy = World:SpawnBox{ Location = "
                                                   "V(0,200,50), Mass = 51 }"
                                                   "Far = World:SpawnBox{ Location = V(900,0,50), "
                                                   "Mass = 1 }",
        AT_FRAME(1, "print(Pawn:Grab(Heavy), Pawn:Grab(Far), Pawn:Grab(World:FindActor('floor')),"
                    "Pawn:Grab(Crate), World:GetPawns()[2]:Grab(Crate))")));
    world_spawn_pawn(scripted.world);
    step(2, IDLE);
    assert_events("false\\tfalse\\tfalse\\ttrue\\tfalse\n");
}

TEST(a_shot_gives_an_impulse)
{
    OPEN(SCENARIO(CRATE("Location = V(500,0,162.15), Mass = 10"), ""));
    step(1, (Action){.fire = true});
    assert_near(world_actor_velocity(scripted.world, 1).linear_cm_s.x, 200, 1e-6);
}

TEST(a_sleeping_body_notices_what_scripts_do_to_the_solid_under_it)
{
    for (int change = 0; change < 3; change++) {
        OPEN_WITH(
            change,
            SCENARIO(CRATE("Location = V(500,0,130), Mass = 10") "Table = World:SpawnBox{ Location "
                                                                 "= V(500,0,50) } Change = @",
                     "function Tick() if World:GetFrame() < 30 then return end"
                     "  if Change == 0 then Table:Destroy() elseif Change == 1 then "
                     "Table:SetStyle{ Solid = false }"
                     "  else Table:AddWorldLocation(V(0,2,0)) end end"));
        step(30, IDLE);
        assert_true(physics_body_state(scripted.world->physics, 1).asleep);
        step(30, IDLE);
        assert_near(place_of("crate").z, change == 2 ? 130 : 30, 0.5);
        assert_near(place_of("crate").y, change == 2 ? 60 : 0, 5);
    }
}

TEST(a_body_that_falls_out_of_the_world_is_destroyed)
{
    OPEN(SCENARIO(CRATE("Location = V(9000,0,0), Mass = 10"), ""));
    step(150, IDLE);
    assert_null(scripted_actor(&scripted, "crate"));
}

TEST(bad_input_is_refused_with_its_cause_and_leaves_nothing_behind)
{
    OPEN(SCENARIO(
        CRATE(
            "Location = V(500,0,30), Mass = 10") "local function refused(cause, call, ...) local "
                                                 "ok, message = pcall(call, ...)"
                                                 "  assert(not ok and message:find(cause, 1, "
                                                 "true), message or cause) end "
                                                 "for _, mass in ipairs{ 0, -1, 0 / 0, 1 / 0, '1' "
                                                 "} do refused('Mass', World.SpawnBox, World, { "
                                                 "Mass = mass }) end "
                                                 "refused('Restitution', World.SpawnBox, World, { "
                                                 "Restitution = 2 })"
                                                 "refused('needs a Mass', World.SpawnBox, World, { "
                                                 "Velocity = V(1,0,0) })"
                                                 "refused('must measure', World.SpawnBox, World, { "
                                                 "Mass = 1, Scale = 0 })"
                                                 "refused('is flat', World.SpawnRamp, World, { "
                                                 "Mass = 1, Size = V(90,90,0.01) })"
                                                 "refused('same scale', World.SpawnSphere, World, "
                                                 "{ Mass = 1, Scale = V(1,2,1) })"
                                                 "refused('its scale', Crate.SetScale, Crate, 2)"
                                                 "refused('floor is not a body', Crate.AddImpulse, "
                                                 "World:FindActor('floor'), V(1,0,0))"
                                                 "refused('axis', World.AddHinge, World, { Actor = "
                                                 "Crate, Pivot = V(), Axis = V() })"
                                                 "refused('include 0', World.AddHinge, World, { "
                                                 "Actor = Crate, Pivot = V(), Min = 5 })"
                                                 "refused('own', GameMode.RecordEvent, GameMode, "
                                                 "'contact')",
        ""));
    assert_int_equal(scripted.world->scene.actors.count, 2);
    assert_int_equal(world_body_count(scripted.world), 1);
}

TEST(bodies_inside_each_other_come_apart_gently_or_stand_still_with_one_error)
{
    OPEN_WITH(5, SCENARIO("for i = 1, @ do " CRATE("Location = V(900,0,30), Mass = 1") " end", ""));
    step(150, IDLE);
    for (ActorId id = 1; id <= 5; id++) {
        BodyState body = physics_body_state(scripted.world->physics, id);
        assert_true(body.asleep && vec3_distance(body.pose.location_cm, (Vec3){900, 0, 30}) < 400);
    }
    OPEN_WITH(200,
              SCENARIO("for i = 1, @ do " CRATE("Location = V(900,0,30), Mass = 1") " end", ""));
    step(40, FORWARD);
    const char *events = scripted_take_events(&scripted);
    assert_has(events, "script_error {\"file\":\"main.lua\",\"line\":0,\"message\":\"the bodies");
    assert_int_equal(count_in(events, "\n"), 1);
    assert_near(place_of("crate").z, 30, 0);
    assert_true(pawn_cm().x > 600);
}

TEST(a_tall_heap_of_256_crates_collapses_within_the_limits)
{
    OPEN(SCENARIO("for i = 0, 255 do World:SpawnBox{ Size = V(45,45,45), Mass = 5,"
                  "  Location = V(600 + i % 5 * 75, i // 5 % 5 * 75, 60 + i // 25 * 80),"
                  "  Rotation = V(math.random(0, 40), math.random(0, 40), 0) } end",
                  ""));
    for (int frame = 0; frame < 100; frame++) {
        step(1, IDLE);
        assert_null(strstr(scripted_take_events(&scripted), "script_error"));
    }
}

TEST(a_world_past_its_burst_leaves_out_steps_and_says_so_once)
{
    OPEN(SCENARIO(CRATE("Location = V(500,0,900), Mass = 10"), ""));
    scripted.world->physics_excess = PHYSICS_WORK_BURST + 4 * PHYSICS_WORK_PER_FRAME;
    step(3, IDLE);
    assert_near(place_of("crate").z, 900, 0);
    step(1, IDLE);
    assert_true(place_of("crate").z < 900);
    assert_int_equal(count_in(scripted_take_events(&scripted), "stand still in some frames"), 1);
}

TEST(version_1_has_no_bodies)
{
    OPEN(SCENARIO(
        "", AT_FRAME(0, "print(Pawn.Grab, World.AddHinge, World:FindActor('floor').GetVelocity,"
                        "(pcall(World.SpawnBox, World, { Mass = 1 })))")));
    scripted.world->sim_version = 1;
    step(1, IDLE);
    assert_events("nil\\tnil\\tnil\\tfalse\n");
    assert_null(scripted.world->physics);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(
            a_body_waits_for_the_first_frame_then_falls_and_both_actors_hear_of_its_landing),
        SCRIPT_TEST(a_resting_tower_makes_no_events_and_a_downpour_only_a_few_a_frame),
        SCRIPT_TEST(a_pawn_hears_of_a_projectile_that_has_destroyed_itself),
        SCRIPT_TEST(a_body_overlaps_a_trigger_but_nothing_that_it_collides_with),
        SCRIPT_TEST(a_pawn_pushes_a_light_crate_steadily_and_is_stopped_by_a_heavy_one),
        SCRIPT_TEST(a_pawn_rides_a_sliding_raft_and_tips_a_see_saw),
        SCRIPT_TEST(no_body_launches_a_pawn_or_puts_it_through_a_wall),
        SCRIPT_TEST(a_pawn_walks_out_of_a_heavy_body_that_was_spawned_around_it),
        SCRIPT_TEST(a_held_body_follows_the_eye_blocks_no_step_and_is_thrown),
        SCRIPT_TEST(a_held_body_stops_at_a_wall_and_never_lifts_its_holder),
        SCRIPT_TEST(
            a_body_is_let_go_when_it_is_stuck_teleported_or_destroyed_or_its_holder_is_gone),
        SCRIPT_TEST(only_a_free_light_body_within_reach_can_be_grabbed),
        SCRIPT_TEST(a_shot_gives_an_impulse),
        SCRIPT_TEST(a_sleeping_body_notices_what_scripts_do_to_the_solid_under_it),
        SCRIPT_TEST(a_body_that_falls_out_of_the_world_is_destroyed),
        SCRIPT_TEST(bad_input_is_refused_with_its_cause_and_leaves_nothing_behind),
        SCRIPT_TEST(bodies_inside_each_other_come_apart_gently_or_stand_still_with_one_error),
        SCRIPT_TEST(a_tall_heap_of_256_crates_collapses_within_the_limits),
        SCRIPT_TEST(a_world_past_its_burst_leaves_out_steps_and_says_so_once),
        SCRIPT_TEST(version_1_has_no_bodies),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
