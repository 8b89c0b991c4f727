#include "common/base/text.h"
#include "common/script/runtime/runtime.h"
#include "tests/unit/support/script_checks.h"

#define ONE_ACTOR SCENARIO("World:SpawnTrigger{ Location = V(0,0,96), Script = 'a.lua' }", "")

static const char COUNTER[] = "n = 0 function Tick() n = n + 1 print('old ' .. n) end";

// Checks that the notes are that of the latest reload, and then these.
static void assert_reload_then(const char *path, const char *outcome, const char *rest)
{
    char expected[1024];
    TEXT_FORMAT(expected, "reload {\"file\":\"%s\",\"source\":\"%s\",\"ok\":%s}\n%s", path,
                scripted.assets.items[scripted.assets.count - 1]->id, outcome, rest);
    assert_events(expected);
}

static void step_and_forget(void)
{
    step(1, IDLE);
    scripted_take_events(&scripted);
}

TEST(the_new_version_loads_first_and_the_old_loses_everything)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Location = V(0,0,96), Script = { 'a.lua', 'b.lua' } }", ""),
         {"b.lua", "function Tick() print('b') MyActor:SetScale(1) end"},
         {"a.lua", "mine = 1 MyActor.Data.kept = 2 MyActor.OnTransformChanged:Add(print)"
                   "StartCoroutine(function() while true do coroutine.yield() print('co') end end)"
                   "function OnOverlap() end function EndPlay() print('end') end"});
    step_and_forget();
    assert_true(
        scripted_reload(&scripted, "a.lua",
                        "function BeginPlay() print(mine, MyActor.Data.kept) end "
                        "function Tick() print('a') end function OnOverlap() print('again') end"));
    step(1, IDLE);
    assert_reload_then("a.lua", "true", "end\nnil\\t2\na\nb\n");
}

TEST(a_version_that_does_not_load_leaves_the_old_one_with_its_state)
{
    OPEN(ONE_ACTOR, {"a.lua", COUNTER});
    step_and_forget();
    assert_false(scripted_reload(&scripted, "a.lua", "\nend"));
    assert_contains(scripted.error.message, "a.lua:2: ");
    step(1, IDLE);
    assert_reload_then("a.lua", "false,\"line\":2,\"message\":\"<eof> expected near 'end'\"",
                       "old 2\n");

    assert_false(
        scripted_reload(&scripted, "a.lua",
                        "n = 99 StartCoroutine(function() coroutine.yield() print('co') end)"
                        "function Tick() print('new') end\n\nerror('no')"));
    step(1, IDLE);
    assert_reload_then("a.lua", "false,\"line\":3,\"message\":\"no\"", "old 3\n");

    assert_false(scripted_reload(&scripted, "a.lua", "while true do end"));
    step(1, IDLE);
    assert_contains(scripted_take_events(&scripted), "\"}\nold 4\n");
}

TEST(a_version_that_fails_on_one_actor_replaces_none_and_is_not_used_later)
{
    OPEN(SCENARIO("for _ = 1, 2 do World:SpawnTrigger{ Script = 'a.lua' } end",
                  "function Tick() if World:GetFrame() == 1 then"
                  "  World:SpawnTrigger{ Script = 'a.lua' } end end"),
         {"a.lua", COUNTER});
    assert_false(scripted_reload(&scripted, "a.lua", "assert(tostring(MyActor) ~= 'trigger_2')"));
    step_and_forget();
    step_and_forget();
    step(1, IDLE);
    assert_events("old 3\nold 3\nold 1\n");
}

TEST(a_stopped_or_missing_script_revives)
{
    static const char FIXED[] = "function BeginPlay() print('back') end";
    OPEN(SCENARIO("World:SpawnTrigger{ Script = { 'a.lua', 'missing.lua' } }", ""),
         {"a.lua", "function Tick() error() end function EndPlay() print('end') end"});
    step_and_forget();
    const char *const paths[] = {"a.lua", "missing.lua"};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        assert_true(scripted_reload(&scripted, paths[i], FIXED));
        step(1, IDLE);
        assert_reload_then(paths[i], "true", "back\n");
    }
    assert_false(scripted_reload(&scripted, "never.lua", FIXED));
}

TEST(a_scenario_that_had_nothing_to_run_can_be_given_something_but_is_not_built_again)
{
    OPEN(SCENARIO("", ""));
    assert_null(scripted.host->sandbox);
    assert_true(scripted_reload(&scripted, "main.lua",
                                "function Build() error() end "
                                "function Tick() print(World:FindActor('floor')) end "
                                "function CheckEnd() return 'fell' end"));
    step(1, IDLE);
    assert_reload_then("main.lua", "true", "floor\n");
    assert_int_equal(pawn(0)->end_reason, END_FELL);
}

TEST(a_module_takes_with_it_all_that_required_it_or_nothing)
{
    OPEN(
        SCENARIO("World:SpawnTrigger{ Script = { 'a.lua', 'b.lua', 'c.lua' } }", ""),
        {"a.lua", "local n = require('inner') function Tick() print('a ' .. n) end"},
        {"b.lua", "local n = require('outer') function Tick() print('b ' .. n) end"},
        {"c.lua", COUNTER},
        {"outer.lua", "local n = require('inner') if n == 0 then error('zero') end return 10 // n"},
        {"inner.lua", "return 1"});
    step_and_forget();
    assert_true(scripted_reload(&scripted, "inner.lua", "return 2"));
    step(1, IDLE);
    assert_reload_then("inner.lua", "true", "a 2\nb 5\nold 2\n");

    assert_false(scripted_reload(&scripted, "inner.lua", "return 0"));
    step(1, IDLE);
    assert_reload_then("inner.lua", "false,\"line\":0,\"message\":\"outer.lua:1: zero\"",
                       "a 2\nb 5\nold 3\n");
    assert_true(scripted_reload(&scripted, "a.lua", "print(require('inner'))"));
    step(1, IDLE);
    assert_contains(scripted_take_events(&scripted), "2\nreload");
}

TEST(mending_a_module_revives_the_scripts_that_it_stopped)
{
    OPEN(SCENARIO("World:SpawnTrigger{ Script = { 'a.lua', 'broken.lua' } }", ""),
         {"a.lua", "local n = require('lib') function Tick() print(n) end"},
         {"broken.lua", "require('lib') error()"});
    step_and_forget();
    assert_true(scripted_reload(&scripted, "lib.lua", "return 7"));
    step(1, IDLE);
    assert_reload_then("lib.lua", "true", "7\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRIPT_TEST(the_new_version_loads_first_and_the_old_loses_everything),
        SCRIPT_TEST(a_version_that_does_not_load_leaves_the_old_one_with_its_state),
        SCRIPT_TEST(a_version_that_fails_on_one_actor_replaces_none_and_is_not_used_later),
        SCRIPT_TEST(a_stopped_or_missing_script_revives),
        SCRIPT_TEST(
            a_scenario_that_had_nothing_to_run_can_be_given_something_but_is_not_built_again),
        SCRIPT_TEST(a_module_takes_with_it_all_that_required_it_or_nothing),
        SCRIPT_TEST(mending_a_module_revives_the_scripts_that_it_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
