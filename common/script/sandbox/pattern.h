// Lua's patterns, matched at a charge for every step. Lua's own matcher can backtrack for years
// where no hook runs. Classes such as %a are ASCII in every locale.
#pragma once

#include "common/script/sandbox/sandbox.h"

#define PATTERN_CAPTURES_MAX 32

typedef struct Capture {
    const char *start, *end; // `end` is NULL while it is open
    bool is_position;
} Capture;

typedef struct Matcher {
    lua_State *lua;
    const char *text, *text_end, *pattern_end;
    int depth, capture_count;
    Capture captures[PATTERN_CAPTURES_MAX];
} Matcher;

// Returns where a match that starts at `at` ends, or NULL. A leading ^ is the caller's business.
// Raises a Lua error for a malformed pattern.
const char *pattern_match(Matcher *matcher, const char *at, const char *pattern);
