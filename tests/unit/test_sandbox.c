// Loading, environments, errors, and the results that stock Lua leaves to chance.
#include "common/base/random.h"
#include "tests/unit/support/sandboxed.h"

TEST(nothing_outside_can_be_reached)
{
    assert_gives("return io, os, debug, package, require, dofile, loadfile, collectgarbage, warn",
                 "nil nil nil nil nil nil nil nil nil");
    assert_gives("return string.dump, ('').dump, load('return os')()", "nil nil nil");
    assert_gives("return load('\\27Lua', 'x', 'b')",
                 "nil attempt to load a binary chunk (mode is 't')");
    assert_gives("\033Lua", "error: test.lua:1: this is compiled Lua. Use its source");
}

TEST(the_collector_cannot_be_observed)
{
    assert_gives("return (pcall(setmetatable, {}, {__gc = true}))", "false");
    assert_gives("local late, runs = {}, 0\n"
                 "local a, b = setmetatable({{}}, {__mode = 'v'}), setmetatable({{}}, late)\n"
                 "setmetatable({}, late)\n"
                 "late.__mode, late.__gc = 'v', function() runs = runs + 1 end\n"
                 "for i = 1, 1e5 do local garbage = {} end\n"
                 "return #a, #b, runs",
                 "1 1 0");
}

TEST(scripts_share_nothing)
{
    Sandbox *sandbox = sandbox_create(0);
    Outcome outcome = run_in(sandbox, "x, math.pi, string.upper, table.insert = 1, 3\n"
                                      "load('y = 2')() return y, getmetatable('')");
    assert_string_equal(outcome.text, "2 string");
    outcome =
        run_in(sandbox, "local _ENV = ... return x, y, math.pi > 3, ('a'):upper(), _G == ...");
    assert_string_equal(outcome.text, "nil nil true A true");
    sandbox_destroy(sandbox);
}

static int make_answer(lua_State *lua)
{
    lua_pushinteger(lua, 42);
    return 1;
}

TEST(globals_that_are_made_on_first_use_look_ordinary)
{
    static const luaL_Reg MAKERS[] = {{"Answer", make_answer}, {0}};
    static const char *const CASES[][2] = {
        {"return Answer, math == math", "42 true"},
        {"return rawget(_G, 'Answer'), getmetatable(_G)", "42 nil"},
        {"return next(_G)", "Answer 42"},
        {"setmetatable(_G, {__index = error}) return Answer, math.abs(-1)", "42 1"},
    };
    Sandbox *sandbox = sandbox_create(0);
    sandbox_set_globals(sandbox, MAKERS);
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_string_equal(run_in(sandbox, CASES[i][0]).text, CASES[i][1]);
    sandbox_destroy(sandbox);
}

TEST(a_file_loads_however_it_was_saved)
{
    static const char UTF8[] = "\xef\xbb\xbf-- 주석 #\r\nerror('한' .. #{1})";
    static const uint16_t UTF16[] = u"\ufeff-- 주석 #\r\nerror('한' .. #{1})";
    static const char CP949[] = "-- \xc1\xd6\xbc\xae\rerror('한' .. #{1})";
    static const char SHEBANG[] = "#!/usr/bin/lua\nerror('한' .. #{1})";
    uint16_t swapped[COUNT_OF(UTF16)];
    for (size_t i = 0; i < COUNT_OF(UTF16); i++)
        swapped[i] = __builtin_bswap16(UTF16[i]);
    const Span files[] = {
        {(const uint8_t *)UTF8, sizeof UTF8 - 1},       {(const uint8_t *)UTF16, sizeof UTF16 - 2},
        {(const uint8_t *)swapped, sizeof UTF16 - 2},   {(const uint8_t *)CP949, sizeof CP949 - 1},
        {(const uint8_t *)SHEBANG, sizeof SHEBANG - 1},
    };
    Sandbox *sandbox = sandbox_create(0);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        assert_string_equal(run_file(sandbox, "my a.lua", files[i]).text, "error: my a.lua:2: 한1");
    assert_string_equal(run_file(sandbox, "empty.lua", (Span){0}).text, "");
    Outcome cut = run_file(sandbox, "cut.lua", (Span){(const uint8_t *)UTF16, 5});
    assert_contains(cut.text, "Save it as UTF-8");
    Span unmarked = {(const uint8_t *)(UTF16 + 1), sizeof UTF16 - 4};
    assert_contains(run_file(sandbox, "a.lua", unmarked).text, "byte-order mark. Save it as UTF-8");
    sandbox_destroy(sandbox);
}

TEST(an_error_names_the_file_and_line)
{
    assert_gives("\nx = = 1", "error: test.lua:2: unexpected symbol near '='");
    assert_gives("\nx = f #t", "error: test.lua:2: unexpected symbol near '#'");
    assert_gives("\nerror('bare', 0)", "error: test.lua:2: bare");
    assert_gives("\nassert(false, 'no')", "error: test.lua:2: no");
    assert_gives("\nerror({})", "error: test.lua:2: error was called with a table value");
    assert_gives("\nerror(setmetatable({}, {__tostring = function() return 'mine' end}))",
                 "error: test.lua:2: mine");
    assert_gives("t = {}\nreturn #t.items",
                 "error: test.lua:2: attempt to get length of a nil value ('t.items')");
    assert_gives("\nreturn side ^ 2",
                 "error: test.lua:2: attempt to perform arithmetic on a nil value (global 'side')");
    assert_gives("\nmath.sin({})",
                 "error: test.lua:2: bad argument #1 to 'sin' (number expected, got table)");
}

TEST(a_long_path_is_not_shortened)
{
    const char *path = "a/folder/with/a/path/that/is/longer/than/lua/keeps/in/its/messages/x.lua";
    Sandbox *sandbox = sandbox_create(0);
    Error error;
    assert_false(sandbox_check_syntax(path, (Span){(const uint8_t *)"x(", 2}, &error));
    assert_contains(error.message, path);
    assert_contains(run_file(sandbox, path, (Span){(const uint8_t *)"x()", 3}).text, path);
    sandbox_destroy(sandbox);
}

TEST(a_resumed_coroutine_yields_and_then_fails_with_its_line)
{
    static char code[] = "coroutine.yield(5)\nerror('late', 0)";
    Sandbox *sandbox = sandbox_create(0);
    lua_State *lua = sandbox_state(sandbox), *thread = lua_newthread(lua);
    Error error;
    int count;
    sandbox_push_environment(lua);
    Asset source = {.bytes = {(uint8_t *)code, strlen(code)}};
    assert_true(sandbox_load(lua, &source, "c.lua", -1, &error));
    lua_xmove(lua, thread, 1);
    assert_int_equal(sandbox_resume(lua, thread, 0, &count, &error), SANDBOX_YIELDED);
    assert_int_equal(lua_tointeger(thread, -count), 5);
    lua_pop(thread, count);
    assert_int_equal(sandbox_resume(lua, thread, 0, &count, &error), SANDBOX_FAILED);
    assert_string_equal(error.message, "c.lua:2: late");
    assert_int_equal(lua_gettop(lua), 2);
    sandbox_destroy(sandbox);
}

TEST(keys_go_by_kind_and_then_by_value_or_age)
{
    assert_gives("local a, b, c, d = {}, function() end, coroutine.create(type), math.sin\n"
                 "local keys = {-math.huge, -1, 0.5, 1, 2, math.maxinteger - 1, math.maxinteger,\n"
                 "  2^63, '', 'B', 'a', 'a\\0', 'ab', '한', false, true, a, b, c, d}\n"
                 "local t, by_pairs, by_next = {}, {}, {}\n"
                 "for i = #keys, 1, -1 do t[keys[i]] = i end\n"
                 "for _, i in pairs(t) do by_pairs[#by_pairs + 1] = i end\n"
                 "for _, i in next, t do by_next[#by_next + 1] = i end\n"
                 "local order = table.concat(by_pairs, ',')\n"
                 "return order, order == table.concat(by_next, ','), next(t, 'B')",
                 "1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20 true a 11");
}

TEST(a_traversal_survives_removals_and_nesting)
{
    assert_gives(
        "local t, seen = {a = 1, b = 2, c = 3, d = 4}, ''\n"
        "for k in pairs(t) do t[k], t.c, seen = nil, nil, seen .. k end return seen, next(t)",
        "abd nil");
    assert_gives("local t, seen = {a = 1, b = 2, c = 3}, ''\n"
                 "for k in next, t do for j in next, t do seen = seen .. j end t[k] = nil end\n"
                 "return seen",
                 "abcbcc");
    assert_gives("local t, n = {}, 0 for i = 1, 2e4 do t['k' .. i] = i end\n"
                 "for _ in next, t do n = n + 1 end return n",
                 "20000");
}

TEST(userdata_go_by_age_unless_given_an_order)
{
    Sandbox *sandbox = sandbox_create(0);
    lua_State *lua = sandbox_state(sandbox);
    lua_newtable(lua);
    for (int i = 0; i < 6; i++) {
        *(int *)lua_newuserdatauv(lua, sizeof(int), i % 3) = i;
        if (i >= 3)
            sandbox_set_order(lua, -1, (uint32_t)(10 - i));
        lua_pushboolean(lua, true);
        lua_rawset(lua, 1);
    }
    assert_int_equal(sandbox_push_keys(lua, 1), 6);
    for (int i = 0; i < 6; i++) {
        lua_rawgeti(lua, 2, i + 1);
        assert_int_equal(*(int *)lua_touserdata(lua, -1), "543012"[i] - '0');
    }
    sandbox_destroy(sandbox);
}

TEST(length_is_a_border_that_ignores_history)
{
    assert_gives("for trial = 1, 300 do\n"
                 "  local grown, shrunk = {}, {}\n"
                 "  for i = 1, 40 do shrunk[i] = i end\n"
                 "  for i = 40, 1, -1 do\n"
                 "    if math.random() < 0.8 then grown[i] = i else shrunk[i] = nil end\n"
                 "  end\n"
                 "  local n = #grown\n"
                 "  assert((n == 0 or grown[n]) and not grown[n + 1])\n"
                 "  assert(#shrunk == n and rawlen(shrunk) == n)\n"
                 "  assert(select('#', table.unpack(shrunk)) == n)\n"
                 "  table.insert(shrunk, 'last') assert(shrunk[n + 1] == 'last')\n"
                 "end return #{1, nil, 3}",
                 "1");
}

TEST(length_keeps_its_precedence_and_leaves_strings_alone)
{
    assert_gives("t = {1, 2, 3} return#t + 1, -#t, 2^#t, #t..#'ab', t[#t], not #t, '2'^2",
                 "4 -3 8.0 32 3 false 4.0");
    assert_gives("return '#\\'#', \"#\", [==[#]]#]=]#]==] --[[ ' ]], #[[a]] -- \"",
                 "#'# # #]]#]=]# 1");
    assert_gives("return #setmetatable({}, {__len = function() return 'mine' end})", "mine");
}

TEST(sorting_is_stable)
{
    assert_gives(
        "local t = {} for i = 1, 500 do t[i] = {math.random(9), i} end\n"
        "table.sort(t, function(a, b) return a[1] < b[1] end)\n"
        "for i = 2, #t do\n"
        "  assert(t[i - 1][1] < t[i][1] or t[i - 1][1] == t[i][1] and t[i - 1][2] < t[i][2])\n"
        "end\n"
        "table.sort(t, function() return true end) return #t",
        "500");
}

TEST(random_numbers_are_stream_0_of_the_seed)
{
    Random random = random_seeded(7, 0);
    char expected[64];
    TEXT_FORMAT(expected, "%a", random_between(&random, 0, 1));
    assert_gives("return ('%a'):format(math.random())", expected);
    assert_gives("math.random() math.randomseed(7) return ('%a'):format(math.random())", expected);
    assert_gives("local seen = {} for i = 1, 200 do seen[math.random(-2, 2)] = true end\n"
                 "local all = {} for n in pairs(seen) do all[#all + 1] = n end\n"
                 "return table.concat(all, ','), math.type(math.random(0)), math.random(1)",
                 "-2,-1,0,1,2 integer 1");
}

TEST(text_shows_no_address_and_no_sign_on_nan)
{
    assert_gives(
        "local t = {} return tostring(t), tostring(type), ('%p %s %p %%p'):format(t, t, 1)",
        "table: 0x00000001 function: 0x00000002 0x00000001 table: 0x00000001 (null) %p");
    assert_gives("local a = 0/0 local b = -a\n"
                 "return a, b, a .. '' .. b, ('%f %g'):format(a, b), table.concat{a, b},\n"
                 "  string.pack('d', a) == string.pack('d', b)",
                 "nan nan nannan nan nan nannan true");
}

TEST(an_idle_sandbox_is_small)
{
    Sandbox *sandbox = sandbox_create(0);
    run_in(sandbox, "return math.floor(1.5), ('a'):rep(2), table.concat{}");
    assert_in_range(sandbox_memory_bytes(sandbox), 4000, 20000);
    sandbox_destroy(sandbox);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_outside_can_be_reached),
        cmocka_unit_test(the_collector_cannot_be_observed),
        cmocka_unit_test(scripts_share_nothing),
        cmocka_unit_test(globals_that_are_made_on_first_use_look_ordinary),
        cmocka_unit_test(a_file_loads_however_it_was_saved),
        cmocka_unit_test(an_error_names_the_file_and_line),
        cmocka_unit_test(a_long_path_is_not_shortened),
        cmocka_unit_test(a_resumed_coroutine_yields_and_then_fails_with_its_line),
        cmocka_unit_test(keys_go_by_kind_and_then_by_value_or_age),
        cmocka_unit_test(a_traversal_survives_removals_and_nesting),
        cmocka_unit_test(userdata_go_by_age_unless_given_an_order),
        cmocka_unit_test(length_is_a_border_that_ignores_history),
        cmocka_unit_test(length_keeps_its_precedence_and_leaves_strings_alone),
        cmocka_unit_test(sorting_is_stable),
        cmocka_unit_test(random_numbers_are_stream_0_of_the_seed),
        cmocka_unit_test(text_shows_no_address_and_no_sign_on_nan),
        cmocka_unit_test(an_idle_sandbox_is_small),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
