// Whatever a script does, it ends.
#include "tests/unit/support/sandboxed.h"

#define SPIN "local function spin() while true do end end "
#define CLOSER "local closer = setmetatable({}, {__close = spin}) "

static const char *const ENDLESS[] = {
    "while true do end",
    "::again:: goto again",
    SPIN "while true do pcall(spin) end",
    SPIN "return pcall(spin)",
    SPIN "while true do xpcall(spin, spin) end",
    SPIN "while true do xpcall(error, spin) end",
    SPIN CLOSER "local x <close> = closer spin()",
    SPIN CLOSER "coroutine.wrap(function() local x <close> = closer spin() end)()",
    SPIN CLOSER "coroutine.wrap(pcall)(function() local x <close> = closer spin() end)",
    SPIN "while true do coroutine.resume(coroutine.create(spin)) end",
    SPIN "error(setmetatable({}, {__tostring = spin}))",
    SPIN "table.sort({1, 2}, spin)",
    "local function f() coroutine.wrap(f)() end while true do pcall(f) end",
    "local function f(...) return f(1, ...) end f()",
    "while true do load('return 1') end",
    "while true do pcall(error, 'x') end",
    "('a'):rep(40):find(('a*'):rep(40) .. 'b')",
    "('a'):rep(1e4):gsub('.-b', '')",
    "for _ in ('('):rep(1e4):gmatch('%b()') do end",
    "local s = ('a'):rep(1e4) while true do s:find('ab', 1, true) end",
    "local s = ('a'):rep(1e4) while true do s:upper() end",
    "local s = ('a'):rep(1e4) while true do local t = s .. s end",
    "local s = (' '):rep(1e4) .. 1 while true do local n = s + 1 end",
    "table.move({}, 1, math.maxinteger, 1)",
    "table.unpack({}, math.mininteger, math.maxinteger)",
    "table.insert(setmetatable({}, {__len = function() return 1 << 60 end}), 1, 0)",
    "table.remove(setmetatable({}, {__len = function() return 1 << 60 end}), 1)",
    "table.sort(setmetatable({}, {__len = function() return 1 << 60 end}))",
    "table.concat(setmetatable({}, {__index = type}), '', 1, 1 << 60)",
    "local t = {} for i = 1, 1e3 do t[-i] = i end while true do next(t) end",
};

TEST(endless_work_is_stopped_and_located)
{
    for (size_t i = 0; i < COUNT_OF(ENDLESS); i++) {
        char code[512];
        TEXT_FORMAT(code, "\n;%s", ENDLESS[i]);
        Sandbox *sandbox = sandbox_create(0);
        sandbox_set_budget(sandbox, SANDBOX_FRAME_BUDGET);
        Outcome outcome = run_in(sandbox, code);
        require(strstr(outcome.text, "test.lua:2: ran past the budget"), "%s: %s", code,
                outcome.text);
        assert_true(sandbox_is_exhausted(sandbox));
        assert_string_equal(run_in(sandbox, "return 1").text, outcome.text);
        sandbox_set_budget(sandbox, SANDBOX_FRAME_BUDGET);
        assert_string_equal(run_in(sandbox, "return 1").text, "1");
        sandbox_destroy(sandbox);
    }
}

static int64_t cost_of(const char *code)
{
    Sandbox *sandbox = sandbox_create(0);
    sandbox_set_budget(sandbox, SANDBOX_FRAME_BUDGET);
    assert_string_equal(run_in(sandbox, code).text, "1");
    int64_t cost = SANDBOX_FRAME_BUDGET - sandbox_budget_left(sandbox);
    sandbox_destroy(sandbox);
    return cost;
}

TEST(slow_operators_cost_more_than_quick_ones)
{
    assert_in_range(cost_of("for i = 1, 1000 do local x = i * 0.3 end return 1"), 1000, 5000);
    assert_in_range(cost_of("for i = 1, 1000 do local x = i ^ 0.3 end return 1"), 30000, 50000);
    assert_in_range(cost_of("for i = 1, 1000 do local x = i / 7 .. '' end return 1"), 25000, 50000);
}

TEST(a_script_costs_the_same_whether_or_not_it_was_compiled_before)
{
    const char *folds_a_power = "local x = 3 ^ 0.7 for i = 1, 1000 do end return 1";
    int64_t first = cost_of(folds_a_power);
    assert_int_equal(cost_of(folds_a_power), first);
}

// Calls the global function `frame` of the environment at index 1.
static bool run_frame(Sandbox *sandbox, Error *error)
{
    sandbox_set_budget(sandbox, SANDBOX_FRAME_BUDGET);
    lua_getfield(sandbox_state(sandbox), 1, "frame");
    return sandbox_call(sandbox_state(sandbox), 0, 0, error);
}

static Sandbox *create_running(const char *code)
{
    Sandbox *sandbox = sandbox_create(0);
    lua_State *lua = sandbox_state(sandbox);
    Asset source = {.bytes = {(uint8_t *)code, strlen(code)}};
    Error error;
    sandbox_push_environment(lua);
    require(sandbox_load(lua, &source, "test.lua", 1, &error) && sandbox_call(lua, 0, 0, &error),
            "%s", error.message);
    return sandbox;
}

TEST(a_stopped_coroutine_runs_nothing_when_closed_later)
{
    Sandbox *sandbox = create_running(
        SPIN CLOSER "local c = coroutine.create(function() local x <close> = closer spin() end)\n"
                    "function frame() coroutine.resume(c) assert(not coroutine.close(c)) end");
    Error error;
    assert_false(run_frame(sandbox, &error));
    assert_true(run_frame(sandbox, &error));
    sandbox_destroy(sandbox);
}

TEST(a_script_is_stopped_at_the_same_step_whatever_the_collector_does)
{
    lua_Integer steps[2];
    for (int i = 0; i < 2; i++) {
        Sandbox *sandbox =
            create_running("steps = 0 function frame() local t = {} while true do\n"
                           "  t['k' .. steps % 50], t[{}] = ('x'):rep(steps % 90), 1\n"
                           "  for k in pairs(t) do t[k] = steps % 7 > 0 or nil end\n"
                           "  steps = steps + 1 end end");
        lua_State *lua = sandbox_state(sandbox);
        if (i == 1)
            lua_gc(lua, LUA_GCSTOP);
        Error error;
        assert_false(run_frame(sandbox, &error));
        lua_getfield(lua, 1, "steps");
        steps[i] = lua_tointeger(lua, -1);
        sandbox_destroy(sandbox);
    }
    assert_true(steps[0] > 100);
    assert_int_equal(steps[0], steps[1]);
}

TEST(long_strings_make_instructions_dearer)
{
    Sandbox *sandbox = create_running("local a, b = ('x'):rep(1e6), ('x'):rep(1e6) steps = 0\n"
                                      "function frame() while a == b do steps = steps + 1 end end");
    Error error;
    assert_false(run_frame(sandbox, &error));
    lua_getfield(sandbox_state(sandbox), 1, "steps");
    assert_in_range(lua_tointeger(sandbox_state(sandbox), -1), 100, 2000);
    sandbox_destroy(sandbox);
}

TEST(a_memory_hog_is_stopped_inside_pcall)
{
    static const char *const HOGS[] = {
        "local s = 'x' while true do s = s .. s end",
        "local s = ('x'):rep(1 << 40)",
        "string.pack('c2000000000', '')",
        "local s = ('x'):rep(1e4) s:gsub('x', {x = s})",
        "local s = ('x'):rep(6e5) table.concat{s, s}",
        "local s, t = ('x'):rep(1e5), {} for i = 1, 1e9 do t[i] = s .. i end",
        "local t = {} for i = 1, 1e9 do t[i] = i end",
    };
    for (size_t i = 0; i < COUNT_OF(HOGS); i++) {
        char code[512];
        TEXT_FORMAT(code, "while true do pcall(function()\n%s end) end", HOGS[i]);
        Outcome outcome = run_with_budget(code, SANDBOX_BUILD_BUDGET);
        require(strstr(outcome.text, "test.lua:2: ran out of memory"), "%s: %s", code,
                outcome.text);
    }
    assert_gives("return #(('x'):rep((1 << 20) - 1) .. 'x'), (''):rep(1 << 60)", "1048576 ");
}

TEST(only_memory_that_is_kept_counts_against_the_soft_limit)
{
    Sandbox *sandbox =
        create_running("kept = {} for i = 1, 20 do kept[i] = ('x'):rep(1e3):rep(1e3) end\n"
                       "function frame() kept = nil end");
    Error error;
    assert_true(sandbox_is_over_memory(sandbox));
    assert_true(run_frame(sandbox, &error));
    assert_true(sandbox_memory_bytes(sandbox) > SANDBOX_SOFT_MEMORY_BYTES);
    assert_false(sandbox_is_over_memory(sandbox));
    sandbox_destroy(sandbox);
}

TEST(deep_recursion_is_an_error)
{
    static const char *const CASES[][2] = {
        {"local function f() f() end f()", "stack overflow"},
        {"local t = setmetatable({}, {__index = function(t) return t.x end}) x = t.x", "overflow"},
        {"local function f() coroutine.wrap(f)() end f()", "stack overflow"},
        {"local function f() ('x'):gsub('.', f) end f()", "stack overflow"},
        {"local function f() table.sort({1, 2}, f) end f()", "stack overflow"},
        {"assert(load(('('):rep(1e4)))", "overflow"},
        {"('a'):rep(1e3):find(('a?'):rep(1e3))", "pattern too complex"},
        {"local last = coroutine.create(type) for i = 1, 1e4 do local before = last\n"
         "  last = coroutine.create(function() local x <close> = setmetatable({},\n"
         "    {__close = function() assert(coroutine.close(before)) end}) coroutine.yield() end)\n"
         "  coroutine.resume(last) end assert(coroutine.close(last))",
         "closing each other"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        Outcome outcome = run_with_budget(CASES[i][0], SANDBOX_BUILD_BUDGET);
        assert_contains(outcome.text, "error: test.lua:");
        assert_contains(outcome.text, CASES[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endless_work_is_stopped_and_located),
        cmocka_unit_test(slow_operators_cost_more_than_quick_ones),
        cmocka_unit_test(a_script_costs_the_same_whether_or_not_it_was_compiled_before),
        cmocka_unit_test(a_stopped_coroutine_runs_nothing_when_closed_later),
        cmocka_unit_test(a_script_is_stopped_at_the_same_step_whatever_the_collector_does),
        cmocka_unit_test(long_strings_make_instructions_dearer),
        cmocka_unit_test(a_memory_hog_is_stopped_inside_pcall),
        cmocka_unit_test(only_memory_that_is_kept_counts_against_the_soft_limit),
        cmocka_unit_test(deep_recursion_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
