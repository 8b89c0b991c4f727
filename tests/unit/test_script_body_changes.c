// What scripts do to bodies and children while physics or a parent has a say in them too.
#include "tests/unit/support/script_checks.h"

TEST(a_change_of_velocity_is_no_change_of_transform)
{
    OPEN(SCENARIO("Calls = 0 Crate = World:SpawnBox{ Location = V(500,0,900), Mass = 1 }"
                  "Crate.OnTransformChanged:Add(function() Calls = Calls + 1"
                  "  Crate:SetVelocity(V(0,0,-10)) Crate:AddImpulse(V(0,0,1)) end)",
                  "function Tick() if World:GetFrame() == 5 then print(Calls) end end"));
    step(6, IDLE);
    assert_events("5\n");
}

TEST(a_child_keeps_the_style_that_it_was_given_while_it_followed_an_eye)
{
    OPEN(SCENARIO("", "function Tick() local Pawn = World:GetPawns()[1]"
                      "  local function child(name, solid) return World:SpawnBox{ Name = name,"
                      "    Parent = Pawn, Location = V(300,0,0), Solid = solid } end"
                      "  local Off, Same, On = child('off'), child('same'), child('on', false)"
                      "  Off:SetStyle{ Solid = false } Same:SetStyle(Same:GetStyle())"
                      "  On:SetStyle{ Solid = true }"
                      "  assert(Same:GetStyle().BlocksPawns and not Off:GetStyle().BlocksPawns)"
                      "  assert(not World:Raycast(Pawn:GetEyeLocation(), V(1,0,0)))"
                      "  Off:SetParent(nil) Same:SetParent(nil) On:SetParent(nil) end"));
    step(1, IDLE);
    assert_events("");
    assert_false(scripted_actor(&scripted, "off")->flags & ACTOR_BLOCKS_PAWNS);
    assert_true(scripted_actor(&scripted, "same")->flags & ACTOR_BLOCKS_PAWNS);
    assert_true(scripted_actor(&scripted, "on")->flags & ACTOR_BLOCKS_PAWNS);
}

TEST(a_held_body_is_listed_once_however_often_it_is_restyled)
{
    OPEN(SCENARIO("Crate = World:SpawnBox{ Location = V(200,0,50), Mass = 1 }",
                  "function Tick() assert(World:GetPawns()[1]:Grab(Crate))"
                  "  Crate:SetStyle{ Solid = false } Crate:SetStyle{ Solid = true } end"));
    step(5, IDLE);
    assert_events("");
    assert_int_equal(scripted.world->passable_bodies.count, 1);
}

TEST(a_script_pays_for_a_chain_of_parents)
{
    OPEN(SCENARIO("Last = World:SpawnTrigger{}"
                  "for i = 1, 16 do Last = World:SpawnTrigger{ Parent = Last } end",
                  "function Tick() for i = 1, 10000 do Last:GetLocation() end end"));
    step(1, IDLE);
    assert_non_null(strstr(scripted_take_events(&scripted), "script_error"));
}

TEST(a_script_pays_for_the_bodies_that_a_destroyed_solid_may_wake)
{
    OPEN(SCENARIO("for i = 1, 1000 do World:SpawnBox{ Location = V(200 * i,0,900), Mass = 1 } end "
                  "Walls = {} for i = 1, 3000 do"
                  "  Walls[i] = World:SpawnBox{ Location = V(0,900,50) } end",
                  "function Tick() for _, Wall in ipairs(Walls) do Wall:Destroy() end end"));
    step(1, IDLE);
    assert_non_null(strstr(scripted_take_events(&scripted), "script_error"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(a_change_of_velocity_is_no_change_of_transform),
        SCRIPT_TEST(a_child_keeps_the_style_that_it_was_given_while_it_followed_an_eye),
        SCRIPT_TEST(a_held_body_is_listed_once_however_often_it_is_restyled),
        SCRIPT_TEST(a_script_pays_for_a_chain_of_parents),
        SCRIPT_TEST(a_script_pays_for_the_bodies_that_a_destroyed_solid_may_wake),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
