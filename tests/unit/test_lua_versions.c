// What stock Lua's patch versions disagree on. tests/golden also runs this with a second Lua.
#include "common/base/hash.h"
#include "common/base/random.h"
#include "common/script/sandbox/bytecode.h"
#include "common/script/sandbox/source.h"
#include "tests/unit/support/sandboxed.h"

#define OBJECT                                                                                \
    "local t = setmetatable({}, {__index = function() return function(t, fail) if fail then " \
    "error('x', 2) end return t end end})\n"

TEST(an_error_in_a_call_names_the_line_where_its_expression_starts)
{
    static const char *const CASES[][2] = {
        {OBJECT "t\n:a()\n:b(1)", "2"},
        {OBJECT "t\n:a\n{}", "2"},
        {OBJECT "t\n:a\n[[\n]]", "2"},
        {OBJECT "t:a(nil,\nt\n:b(1))", "3"},
        {OBJECT "local u\n(t)\n:a(1)", "3"},
        {OBJECT "local u <const>\nt\n:a(1)", "3"},
        {OBJECT "local n = #t\r\n--[[\r\n(]] t\r\n:a(1)", "4"},
        {OBJECT "return {\nt\n:a()\n:b(1)}", "4"},
        {OBJECT "function t.f()\nif t then\nt\n:a(1) end end\nt\n.f()", "4"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char expected[64];
        TEXT_FORMAT(expected, "error: test.lua:%s: x", CASES[i][1]);
        assert_gives(CASES[i][0], expected);
    }
    assert_gives("return pcall(load('math\\n.floor\\n()', '=chunk'))",
                 "false chunk:1: bad argument #1 to 'floor' (number expected, got no value)");
}

TEST(lines_stay_right_after_long_gaps_and_many_instructions)
{
    assert_gives(
        "for gap = 120, 400, 7 do\n"
        "  local body = ('\\n'):rep(gap) .. ('x = 1\\n'):rep(gap)\n"
        "  local _, text = pcall(load(body .. 'math' .. ('\\n'):rep(gap) .. '.abs()', '=c'))\n"
        "  assert(text:match('%d+') == tostring(2 * gap + 1), text)\n"
        "end return 'right'",
        "right");
}

TEST(an_unclosed_call_names_the_same_line)
{
    assert_gives("a\n:b(1 2)", "error: test.lua:2: ')' expected (to close '(' at line 1) near '2'");
    assert_gives("a\n:b(c(),\nd()", "error: test.lua:3: ')' expected (to close '(' at line 1) "
                                    "near <eof>");
    assert_gives("a\n:b((1\n2))",
                 "error: test.lua:3: ')' expected (to close '(' at line 2) near '2'");
    assert_gives("a(function(b\nc) end)", "error: test.lua:2: ')' expected near 'c'");
    assert_gives("return select(2, load('a\\n:b(1 (', '=chunk'))",
                 "chunk:2: ')' expected (to close '(' at line 1) near '('");
}

TEST(utf8_codes_passes_over_stray_continuation_bytes)
{
#define CODES(arguments)                                 \
    "local s = '' for at, code in utf8.codes(" arguments \
    ") do s = s .. at .. '=' .. code .. ';' end return s"
    assert_gives(CODES("'a\\x80'"), "1=97;");
    assert_gives(CODES("'\\x80\\u{e9}\\x80\\x80b'"), "2=233;6=98;");
    assert_gives(CODES("'\\u{d800}', true"), "1=55296;");
    assert_gives(CODES("'\\u{d800}'"), "error: test.lua:1: invalid UTF-8 code");
    assert_gives(CODES("'a\\xff'"), "error: test.lua:1: invalid UTF-8 code");
}

TEST(a_comparison_can_index_an_upvalue)
{
    assert_gives("local names = {[true] = 'yes', [false] = 'no'}\n"
                 "local function get(x) return names[x > 0] end\n"
                 "local function set(x) names[x == 1] = 'one' end\n"
                 "local a, b = get(1), get(0) set(1) return a, b, names[true]",
                 "yes no one");
}

TEST(a_break_from_a_closure_closes_its_loop)
{
    assert_gives(
        "local closed = 0\n"
        "local guard = setmetatable({}, {__close = function() closed = closed + 1 end})\n"
        "for key in next, {1}, nil, guard do local f = function() return key end break end\n"
        "return closed",
        "1");
}

TEST(a_budget_is_spent_alike)
{
    Sandbox *sandbox = sandbox_create(0);
    sandbox_set_budget(sandbox, 1000000);
    Outcome outcome =
        run_in(sandbox,
               "local sum = 0\n"
               "local function count(...) return select('#', ...) end\n"
               "local pump = coroutine.wrap(function() while true do coroutine.yield(1) end end)\n"
               "for i = 1, 500 do\n"
               "  sum = sum + count(i, i) + (3 & i) + (i >> 1) + #('%5d'):format(i) + pump()\n"
               "  sum = sum + #select(2, pcall(function() return i % 0 end))\n"
               "  for _, code in utf8.codes('ab') do if code > 97 then break end end\n"
               "end return sum");
    assert_string_equal(outcome.text, "85250");
    assert_int_equal(sandbox_budget_left(sandbox), 907662);
    sandbox_destroy(sandbox);
}

// Appends a random expression that can be called, or else a statement, broken over lines at random.
static void write_code(Random *random, int depth, bool is_statement,
                       Bytes *text) // NOLINT(misc-no-recursion)
{
    // E is an expression, and S a statement.
    static const char *const EXPRESSIONS[] = {"a",
                                              "b",
                                              "( E )",
                                              "E . c",
                                              "E [ E ]",
                                              "E ( )",
                                              "E ( E , 1e+3 , E )",
                                              "E : m ( # E )",
                                              "E 'x)'",
                                              "E [=[\n]]]=]",
                                              "E { E , k = E ; [ E ] = E , E }",
                                              "( function ( p , ... ) S end )",
                                              "( E .. E )",
                                              "( { E } ) --(\n",
                                              "E \"\\\n\\\"\""};
    static const char *const STATEMENTS[] = {"local u , v",
                                             "local w <const>",
                                             "a = E",
                                             "E ( )",
                                             "S S",
                                             "S S S",
                                             "do S end",
                                             "if E then S elseif E then S else S end",
                                             "while E do S end",
                                             "repeat S until E",
                                             "for k , v in E do S end",
                                             "function a . b : c ( ) S return E end",
                                             "local function f ( ) S end",
                                             "do goto l ( E ) ( ) :: l :: end"};
    size_t choices = depth == 0 ? 2 : is_statement ? COUNT_OF(STATEMENTS) : COUNT_OF(EXPRESSIONS);
    const char *form = (is_statement ? STATEMENTS : EXPRESSIONS)[random_next(random) % choices];
    for (const char *at = form; *at; at++) {
        if (*at == 'E' || *at == 'S')
            write_code(random, depth - 1, *at == 'S', text);
        else if (*at == ' ' && random_chance(random, 0.002))
            for (int i = 0; i < 200; i++) // too far for a relative line
                array_push(text, '\n');
        else
            array_push(text, *at == ' ' && random_chance(random, 0.3) ? '\n' : *at);
    }
}

static int append(lua_State *lua, const void *data, size_t size, void *bytes)
{
    (void)lua;
    bytes_append(bytes, data, size);
    return 0;
}

// With Lua 5.4.4 that must change nothing, and the hash holds any other Lua to the same bytes.
TEST(random_programs_compile_to_the_bytecode_and_errors_of_lua_5_4_4)
{
    bool is_reference = text_equal(sandbox_lua_version(), "5.4.4");
    Random random = random_seeded(1, 0);
    Hasher hasher = {0};
    lua_State *lua = luaL_newstate();
    int compiled_count = 0;
    for (int i = 0; i < 2000; i++, lua_settop(lua, 0)) {
        Bytes text = {0}, stock = {0}, normalized = {0};
        write_code(&random, 2 + i % 6, true, &text);
        if (i % 3 == 0)
            text.items[random_next(&random) % text.count] = '1';
        if (source_compile(lua, bytes_span(&text), "=chunk") == LUA_OK) {
            compiled_count++;
            // Lua may write an absolute line where a relative one would do, so encode both alike.
            Bytes dumped = {0};
            lua_dump(lua, append, &dumped, false);
            bytecode_normalize(bytes_span(&dumped), &(CallLines){0}, false, &stock);
            array_free(&dumped);
            source_dump(lua, bytes_span(&text), 1, &normalized);
        } else {
            bytes_append_text(&stock, lua_tostring(lua, -1));
            source_normalize_error(lua, bytes_span(&text), "=chunk");
            bytes_append_text(&normalized, lua_tostring(lua, -1));
        }
        uint64_t hash = hash_bytes(normalized.items, normalized.count, 0);
        require(!is_reference || hash == hash_bytes(stock.items, stock.count, 0), "%.*s",
                (int)text.count, (const char *)text.items);
        hasher_add(&hasher, hash);
        array_free(&text);
        array_free(&stock);
        array_free(&normalized);
    }
    lua_close(lua);
    assert_in_range(compiled_count, 1200, 1800);
    assert_int_equal(hasher_finish(&hasher), 0xe9ea8e8e331c6a94);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_error_in_a_call_names_the_line_where_its_expression_starts),
        cmocka_unit_test(lines_stay_right_after_long_gaps_and_many_instructions),
        cmocka_unit_test(an_unclosed_call_names_the_same_line),
        cmocka_unit_test(utf8_codes_passes_over_stray_continuation_bytes),
        cmocka_unit_test(a_comparison_can_index_an_upvalue),
        cmocka_unit_test(a_break_from_a_closure_closes_its_loop),
        cmocka_unit_test(a_budget_is_spent_alike),
        cmocka_unit_test(random_programs_compile_to_the_bytecode_and_errors_of_lua_5_4_4),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
