// Runs pieces of Lua in a sandbox, as the file test.lua.
#pragma once

#include "common/base/text.h"
#include "common/script/sandbox/sandbox.h"
#include "tests/unit/support/check.h"

// The results separated by spaces, or "error: " and the message.
typedef struct Outcome {
    char text[1024];
} Outcome;

static inline Outcome run_file(Sandbox *sandbox, const char *path, Span file)
{
    lua_State *lua = sandbox_state(sandbox);
    int base = lua_gettop(lua);
    Asset source = {.bytes = {(uint8_t *)file.data, file.size}};
    Outcome outcome = {0};
    Error error;
    sandbox_push_environment(lua);
    bool has_run = sandbox_load(lua, &source, path, -1, &error);
    if (has_run) {
        lua_insert(lua, -2);
        has_run = sandbox_call(lua, 1, LUA_MULTRET, &error);
    }
    if (!has_run)
        TEXT_FORMAT(outcome.text, "error: %s", error.message);
    for (int i = base + 1, top = lua_gettop(lua); has_run && i <= top; i++) {
        size_t used = strlen(outcome.text);
        text_format(outcome.text + used, sizeof outcome.text - used, "%s%s",
                    i > base + 1 ? " " : "", sandbox_to_text(lua, i, NULL));
        lua_pop(lua, 1);
    }
    lua_settop(lua, base);
    return outcome;
}

static inline Outcome run_in(Sandbox *sandbox, const char *code)
{
    return run_file(sandbox, "test.lua", (Span){(const uint8_t *)code, strlen(code)});
}

static inline Outcome run_with_budget(const char *code, int64_t budget)
{
    Sandbox *sandbox = sandbox_create(7);
    sandbox_set_budget(sandbox, budget);
    Outcome outcome = run_in(sandbox, code);
    sandbox_destroy(sandbox);
    return outcome;
}

static inline void assert_gives(const char *code, const char *expected)
{
    Outcome outcome = run_with_budget(code, SANDBOX_BUILD_BUDGET);
    require(text_equal(outcome.text, expected), "%s\ngives '%s', not '%s'", code, outcome.text,
            expected);
}
