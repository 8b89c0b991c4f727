// The functions that the sandbox rewrites do what stock Lua's do.
#include <lualib.h>

#include "common/base/random.h"
#include "tests/unit/support/sandboxed.h"

#define PICK(random, choices) (choices)[random_next(random) % COUNT_OF(choices)]

typedef struct Rivals {
    lua_State *stock;
    Sandbox *sandbox;
    int success_count;
} Rivals;

static Rivals rivals_create(void)
{
    Rivals rivals = {luaL_newstate(), sandbox_create(0)};
    luaL_openlibs(rivals.stock);
    return rivals;
}

static void rivals_destroy(Rivals *rivals)
{
    lua_close(rivals->stock);
    sandbox_destroy(rivals->sandbox);
}

// Both give the same values, or both fail.
static void assert_agree(Rivals *rivals, const char *body)
{
    char code[1024];
    TEXT_FORMAT(
        code,
        "local r = table.pack(pcall(function() %s end)) if not r[1] then return 'fails' end "
        "for i = 1, r.n do r[i] = tostring(r[i]) end return table.concat(r, '|', 1, r.n)",
        body);
    require(luaL_dostring(rivals->stock, code) == LUA_OK, "%s", lua_tostring(rivals->stock, -1));
    sandbox_set_budget(rivals->sandbox, SANDBOX_BUILD_BUDGET);
    Outcome ours = run_in(rivals->sandbox, code);
    const char *theirs = lua_tostring(rivals->stock, -1);
    require(text_equal(ours.text, theirs), "%s\ngives %s, not %s", body, ours.text, theirs);
    rivals->success_count += !text_equal(theirs, "fails") && !text_equal(theirs, "true|nil");
    lua_pop(rivals->stock, 1);
}

TEST(patterns_agree_with_stock_lua)
{
    static const char *const LETTERS[] = {"a", "a", "b", "B", "1", " ",
                                          "(", ")", "-", "]", "^", "\\200"};
    static const char *const PIECES[] = {
        "a",     "b",  ".",   ".",    "%a",   "%A",   "%d",     "%s",     "%w",     "%p",  "%l",
        "%u",    "%x", "%g",  "%c",   "%S",   "*",    "*",      "+",      "-",      "?",   "(",
        ")",     "()", "(.)", "(a*)", "^",    "$",    "[ab]",   "[^a]",   "[a-c1]", "[]]", "[%d-]",
        "[^%]]", "[",  "]",   "%",    "%b()", "%baa", "%f[%w]", "%f[^a]", "%1",     "%(",  "\\0",
    };
    static const char *const CALLS[] = {
        "return s:find(p)",
        "return s:find(p, -3)",
        "return s:find(p, 2, true)",
        "return s:find(p, 9)",
        "return s:match(p)",
        "return s:match(p, 3)",
        "return s:gsub(p, '<%0%1%%>')",
        "return s:gsub(p, '%2', 2)",
        "return s:gsub(p, {a = 1, b = false})",
        "return s:gsub(p, function(a, b) return b end)",
        "local r = '' for a, b in s:gmatch(p) do r = r .. a .. ',' .. (b or '') end return r",
    };
    Rivals rivals = rivals_create();
    Random random = random_seeded(1, 0);
    for (int trial = 0; trial < 6000; trial++) {
        Bytes body = {0};
        bytes_append_text(&body, "local s, p = '");
        for (uint64_t left = random_next(&random) % 10; left > 0; left--)
            bytes_append_text(&body, PICK(&random, LETTERS));
        bytes_append_text(&body, "', '");
        for (uint64_t left = random_next(&random) % 5; left > 0; left--)
            bytes_append_text(&body, PICK(&random, PIECES));
        bytes_format(&body, "' %s%c", PICK(&random, CALLS), 0);
        assert_agree(&rivals, (const char *)body.items);
        array_free(&body);
    }
    assert_true(rivals.success_count > 2000);
    rivals_destroy(&rivals);
}

TEST(table_functions_agree_with_stock_lua_on_lists)
{
    static const char *const LISTS[] = {"{}", "{5}", "{3, 1, 4, 2}"};
    static const char *const CALLS[] = {
        "table.insert(t, 9)",
        "table.insert(t, a, 9)",
        "table.insert(t, a, b, c)",
        "table.remove(t)",
        "table.remove(t, a)",
        "table.move(t, a, b, c) == t",
        "table.move(t, a, b, c, {})[2]",
        "table.concat(t, '-', a, b)",
        "table.concat(t)",
        "table.unpack(t, a, b)",
        "table.unpack(t, a)",
        "table.sort(t)",
        "table.sort(t, function(x, y) return x > y end)",
    };
    Rivals rivals = rivals_create();
    Random random = random_seeded(2, 0);
    for (int trial = 0; trial < 1500; trial++) {
        const char *list = PICK(&random, LISTS);
        int digits = (int)(random_next(&random) % 343);
        char body[512];
        TEXT_FORMAT(body,
                    "local t, a, b, c = %s, %d, %d, %d local r = table.pack(%s) "
                    "return t[0], t[1], t[2], t[3], t[4], t[5], t[6], table.unpack(r, 1, r.n)",
                    list, digits % 7 - 1, digits / 7 % 7 - 1, digits / 49 - 1,
                    PICK(&random, CALLS));
        assert_agree(&rivals, body);
    }
    assert_true(rivals.success_count > 1000);
    rivals_destroy(&rivals);
}

TEST(coroutines_and_formats_agree_with_stock_lua)
{
    static const char *const CASES[] = {
        "local f = coroutine.wrap(function(a) return a + coroutine.yield(a, 2) end) return f(1), "
        "f(5)",
        "local c = coroutine.create(error) return coroutine.resume(c, 5), coroutine.resume(c)",
        "local c = coroutine.create(error) coroutine.resume(c, 5) return coroutine.close(c)",
        "local f = coroutine.wrap(type) return f(1), (pcall(f))",
        "return coroutine.resume(coroutine.running())",
        "return (pcall(coroutine.close, coroutine.running()))",
        "local closed local x = setmetatable({}, {__close = function() closed = true end}) "
        "return pcall(coroutine.wrap(function() local y <close> = x error(5) end)), closed",
        "return coroutine.wrap(xpcall)(coroutine.yield, error, 3)",
        "return xpcall(error, function(n) return n + 1 end, 1)",
        "return ('%5s|%-4d|%%|%q|%.2f|%s'):format('a', 1, 'b\\n', 1 / 3, nil)",
        "return ('ab'):rep(3, '-'), '10' + 1, -'2', utf8.len('한글'), "
        "('한'):match(utf8.charpattern)",
        "for k, v in pairs(setmetatable({}, {__pairs = function() return ipairs{7} end})) do "
        "return k, v end",
    };
    Rivals rivals = rivals_create();
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        assert_agree(&rivals, CASES[i]);
    assert_int_equal(rivals.success_count, COUNT_OF(CASES));
    rivals_destroy(&rivals);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(patterns_agree_with_stock_lua),
        cmocka_unit_test(table_functions_agree_with_stock_lua_on_lists),
        cmocka_unit_test(coroutines_and_formats_agree_with_stock_lua),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
