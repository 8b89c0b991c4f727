// string.find, match, gmatch and gsub.
#include "common/script/sandbox/library.h"
#include "common/script/sandbox/limits.h"
#include "common/script/sandbox/pattern.h"

#define MATCH_COST 8
#define SEARCHED_BYTES_PER_INSTRUCTION 8

typedef struct Search {
    Matcher matcher;
    const char *pattern;
    bool is_anchored;
    size_t next;             // the offset to try next, which may be past the end
    const char *start, *end; // of the last match
} Search;

// The text and the pattern are the first two arguments.
static void search_init(Search *search, lua_State *lua, lua_Integer first, bool may_anchor)
{
    size_t size, pattern_size;
    const char *text = luaL_checklstring(lua, 1, &size);
    const char *pattern = luaL_checklstring(lua, 2, &pattern_size);
    search->matcher.lua = lua;
    search->matcher.text = text;
    search->matcher.text_end = text + size;
    search->matcher.pattern_end = pattern + pattern_size;
    search->is_anchored = may_anchor && pattern[0] == '^';
    search->pattern = pattern + search->is_anchored;
    if (first < 0)
        first += (lua_Integer)size + 1;
    search->next = first > 0 ? (size_t)first - 1 : 0;
    search->start = search->end = NULL;
}

static size_t text_size(const Search *search)
{
    return (size_t)(search->matcher.text_end - search->matcher.text);
}

// A match never ends where the one before did.
static bool search_next(Search *search)
{
    while (search->next <= text_size(search)) {
        const char *start = search->matcher.text + search->next;
        const char *end = pattern_match(&search->matcher, start, search->pattern);
        bool is_found = end && end != search->end;
        search->next = is_found ? (size_t)(end - search->matcher.text) : search->next + 1;
        if (search->is_anchored)
            search->next = SIZE_MAX;
        if (is_found) {
            sandbox_charge(search->matcher.lua, MATCH_COST * (1 + search->matcher.capture_count));
            search->start = start;
            search->end = end;
            return true;
        }
    }
    return false;
}

// Capture 0 is the whole match, and so is capture 1 if the pattern has none.
static void push_capture(lua_State *lua, const Search *search, int number)
{
    Capture capture = {search->start, search->end};
    if (number >= 1 && number <= search->matcher.capture_count)
        capture = search->matcher.captures[number - 1];
    else if (number > 1)
        luaL_error(lua, "invalid capture index %%%d in replacement string", number);
    if (!capture.end)
        luaL_error(lua, "unfinished capture");
    else if (capture.is_position)
        lua_pushinteger(lua, capture.start - search->matcher.text + 1);
    else
        lua_pushlstring(lua, capture.start, (size_t)(capture.end - capture.start));
}

static int push_captures(lua_State *lua, const Search *search, int at_least)
{
    int count = MAX(search->matcher.capture_count, at_least);
    luaL_checkstack(lua, count + 1, "too many captures");
    for (int number = 1; number <= count; number++)
        push_capture(lua, search, number);
    return count;
}

static bool search_plainly(lua_State *lua, Search *search)
{
    if (search->next > text_size(search))
        return false;
    const char *from = search->matcher.text + search->next;
    size_t size = (size_t)(search->matcher.pattern_end - search->pattern);
    search->start = memmem(from, text_size(search) - search->next, search->pattern, size);
    search->end = search->start ? search->start + size : search->matcher.text_end;
    search->matcher.capture_count = 0;
    sandbox_charge(lua, (search->end - from + (int64_t)size) / SEARCHED_BYTES_PER_INSTRUCTION);
    return search->start;
}

static int give_nil(lua_State *lua)
{
    lua_pushnil(lua);
    return 1;
}

static bool has_magic(lua_State *lua)
{
    size_t size, at = 0;
    const char *pattern = luaL_checklstring(lua, 2, &size);
    sandbox_charge(lua, (int64_t)size / SEARCHED_BYTES_PER_INSTRUCTION);
    while (at < size && !(pattern[at] && strchr("^$%.[(*+?-", pattern[at])))
        at++;
    return at < size;
}

int library_find(lua_State *lua)
{
    Search search;
    bool is_plain = lua_toboolean(lua, 4) || !has_magic(lua);
    search_init(&search, lua, luaL_optinteger(lua, 3, 1), !is_plain);
    if (!(is_plain ? search_plainly(lua, &search) : search_next(&search)))
        return give_nil(lua);
    lua_pushinteger(lua, search.start - search.matcher.text + 1);
    lua_pushinteger(lua, search.end - search.matcher.text);
    return 2 + push_captures(lua, &search, 0);
}

int library_match(lua_State *lua)
{
    Search search;
    search_init(&search, lua, luaL_optinteger(lua, 3, 1), true);
    return search_next(&search) ? push_captures(lua, &search, 1) : give_nil(lua);
}

static int step_gmatch(lua_State *lua)
{
    Search *search = lua_touserdata(lua, lua_upvalueindex(3));
    search->matcher.lua = lua;
    return search_next(search) ? push_captures(lua, search, 1) : 0;
}

int library_gmatch(lua_State *lua)
{
    lua_Integer first = luaL_optinteger(lua, 3, 1);
    lua_settop(lua, 2);
    search_init(lua_newuserdatauv(lua, sizeof(Search), 0), lua, first, false);
    lua_pushcclosure(lua, step_gmatch, 3); // which keeps the text and the pattern alive
    return 1;
}

enum {
    REPLACEMENT = 3
};

static void add_template(lua_State *lua, const Search *search, luaL_Buffer *result)
{
    size_t size;
    const char *template = lua_tolstring(lua, REPLACEMENT, &size);
    sandbox_charge(lua, (int64_t)size);
    for (size_t i = 0; i < size; i++) {
        if (template[i] != '%' || template[++i] == '%') {
            luaL_addchar(result, template[i]);
            continue;
        }
        if (template[i] < '0' || template[i] > '9')
            luaL_error(lua, "invalid use of '%%' in replacement string");
        push_capture(lua, search, template[i] - '0');
        luaL_addvalue(result);
        limits_check_string(lua, (double)luaL_bufflen(result));
    }
}

static void add_looked_up(lua_State *lua, const Search *search, luaL_Buffer *result)
{
    if (lua_istable(lua, REPLACEMENT)) {
        push_capture(lua, search, 1);
        lua_gettable(lua, REPLACEMENT);
    } else {
        lua_pushvalue(lua, REPLACEMENT);
        lua_call(lua, push_captures(lua, search, 1), 1);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        push_capture(lua, search, 0);
    } else if (!lua_isstring(lua, -1)) {
        luaL_error(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    }
    luaL_addvalue(result);
}

int library_gsub(lua_State *lua)
{
    Search search;
    search_init(&search, lua, 1, true);
    bool is_template = lua_isstring(lua, REPLACEMENT);
    luaL_argexpected(
        lua, is_template || lua_istable(lua, REPLACEMENT) || lua_isfunction(lua, REPLACEMENT),
        REPLACEMENT, "string/function/table");
    lua_Integer count = 0, most = luaL_optinteger(lua, 4, LUA_MAXINTEGER);
    const char *copied = search.matcher.text;
    luaL_Buffer result;
    luaL_buffinit(lua, &result);
    for (; count < most && search_next(&search); count++) {
        luaL_addlstring(&result, copied, (size_t)(search.start - copied));
        (is_template ? add_template : add_looked_up)(lua, &search, &result);
        limits_check_string(lua, (double)luaL_bufflen(&result));
        copied = search.end;
    }
    luaL_addlstring(&result, copied, (size_t)(search.matcher.text_end - copied));
    luaL_pushresult(&result);
    lua_pushinteger(lua, count);
    return 2;
}
