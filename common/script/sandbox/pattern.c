#include "common/script/sandbox/pattern.h"

#define DEPTH_MAX 200

// One character's worth of pattern: a literal, a dot, a %class or a [set].
typedef struct Item {
    const char *start, *end;
} Item;

static bool is_within(uint8_t byte, uint8_t low, uint8_t high)
{
    return byte >= low && byte <= high;
}

// For a `name` that is no class, whether the byte is that character.
static bool is_in_class(uint8_t byte, uint8_t name)
{
    bool is_letter = is_within(byte | 32, 'a', 'z'), is_digit = is_within(byte, '0', '9');
    bool is_visible = is_within(byte, '!', '~'), is_wanted = !is_within(name, 'A', 'Z');
    switch (is_wanted ? name : name | 32) {
    case 'a':
        return is_wanted == is_letter;
    case 'c':
        return is_wanted == (byte < ' ' || byte == 127);
    case 'd':
        return is_wanted == is_digit;
    case 'g':
        return is_wanted == is_visible;
    case 'l':
        return is_wanted == is_within(byte, 'a', 'z');
    case 'p':
        return is_wanted == (is_visible && !is_letter && !is_digit);
    case 's':
        return is_wanted == (byte == ' ' || is_within(byte, '\t', '\r'));
    case 'u':
        return is_wanted == is_within(byte, 'A', 'Z');
    case 'w':
        return is_wanted == (is_letter || is_digit);
    case 'x':
        return is_wanted == (is_digit || is_within(byte | 32, 'a', 'f'));
    case 'z':
        return is_wanted == (byte == 0);
    default:
        return byte == name;
    }
}

static bool is_in_set(uint8_t byte, Item set)
{
    bool is_negated = set.start[1] == '^', is_listed = false;
    const uint8_t *at = (const uint8_t *)set.start + 1 + is_negated;
    for (const uint8_t *end = (const uint8_t *)set.end - 1; at < end && !is_listed;) {
        int length = at[0] == '%' ? 2 : at[1] == '-' && at + 2 < end ? 3 : 1;
        is_listed = length == 2 ? is_in_class(byte, at[1]) : is_within(byte, at[0], at[length - 1]);
        at += length;
    }
    return is_listed != is_negated;
}

static Item read_item(const Matcher *matcher, const char *start)
{
    const char *end = matcher->pattern_end, *at = start + 1;
    if (*start == '%' && at++ == end)
        luaL_error(matcher->lua, "malformed pattern (ends with '%%')");
    if (*start != '[')
        return (Item){start, at};
    at += at < end && *at == '^';
    // The first member may be a ']'.
    for (const char *first = at; at < end; at += *at == '%' ? 2 : 1)
        if (*at == ']' && at != first) {
            sandbox_charge(matcher->lua, (at - start) / 4);
            return (Item){start, at + 1};
        }
    luaL_error(matcher->lua, "malformed pattern (missing ']')");
    return (Item){start, end};
}

static bool accepts(const Matcher *matcher, Item item, const char *at)
{
    sandbox_charge(matcher->lua, 1 + (item.end - item.start) / 4);
    if (at == matcher->text_end)
        return false;
    if (*item.start == '[')
        return is_in_set((uint8_t)*at, item);
    if (*item.start == '%')
        return is_in_class((uint8_t)*at, (uint8_t)item.start[1]);
    return *item.start == '.' || *item.start == *at;
}

static const char *match_rest(Matcher *matcher, const char *at, const char *pattern);

// The item with its * + ? or -, and all that follows.
static const char *match_repeated(Matcher *matcher, const char *at, Item item)
{
    char kind = *item.end;
    const char *rest = item.end + 1, *end = NULL;
    if (kind == '-') {
        while (!(end = match_rest(matcher, at, rest)) && accepts(matcher, item, at))
            at++;
        return end;
    }
    ptrdiff_t count = 0;
    while ((kind != '?' || count == 0) && accepts(matcher, item, at + count))
        count++;
    for (; !end && count >= (kind == '+'); count--)
        end = match_rest(matcher, at + count, rest);
    return end;
}

static const char *open_capture(Matcher *matcher, const char *at, const char *pattern)
{
    if (matcher->capture_count == PATTERN_CAPTURES_MAX)
        luaL_error(matcher->lua, "too many captures");
    bool is_position = pattern < matcher->pattern_end && *pattern == ')';
    matcher->captures[matcher->capture_count++] =
        (Capture){at, is_position ? at : NULL, is_position};
    const char *end = match_rest(matcher, at, pattern + is_position);
    matcher->capture_count -= !end;
    return end;
}

static const char *close_capture(Matcher *matcher, const char *at, const char *pattern)
{
    for (int i = matcher->capture_count - 1; i >= 0; i--)
        if (!matcher->captures[i].end) {
            matcher->captures[i].end = at;
            const char *end = match_rest(matcher, at, pattern);
            matcher->captures[i].end = end ? at : NULL;
            return end;
        }
    luaL_error(matcher->lua, "invalid pattern capture");
    return NULL;
}

// Each skip_ function takes the pattern at its %, and moves it past what it has read.

static const char *skip_balanced(const Matcher *matcher, const char *at, const char **pattern)
{
    if (matcher->pattern_end - *pattern < 4)
        luaL_error(matcher->lua, "malformed pattern (missing arguments to '%%b')");
    char opener = (*pattern)[2], closer = (*pattern)[3];
    *pattern += 4;
    if (at == matcher->text_end || *at != opener)
        return NULL;
    const char *end = at + 1;
    int open_count = 1;
    for (; open_count > 0 && end < matcher->text_end; end++)
        open_count += *end == closer ? -1 : *end == opener;
    sandbox_charge(matcher->lua, (end - at) / 4);
    return open_count == 0 ? end : NULL;
}

static const char *skip_frontier(const Matcher *matcher, const char *at, const char **pattern)
{
    if (*pattern + 2 == matcher->pattern_end || (*pattern)[2] != '[')
        luaL_error(matcher->lua, "missing '[' after '%%f' in pattern");
    Item set = read_item(matcher, *pattern + 2);
    *pattern = set.end;
    uint8_t before = at > matcher->text ? (uint8_t)at[-1] : 0;
    uint8_t after = at < matcher->text_end ? (uint8_t)*at : 0;
    return !is_in_set(before, set) && is_in_set(after, set) ? at : NULL;
}

static const char *skip_captured(const Matcher *matcher, const char *at, const char **pattern)
{
    int number = (*pattern)[1] - '0';
    *pattern += 2;
    if (number < 1 || number > matcher->capture_count || !matcher->captures[number - 1].end) {
        luaL_error(matcher->lua, "invalid capture index %%%d in pattern", number);
        return NULL;
    }
    const Capture *capture = &matcher->captures[number - 1];
    ptrdiff_t length = capture->end - capture->start;
    sandbox_charge(matcher->lua, length / 64);
    if (capture->is_position || length > matcher->text_end - at)
        return NULL;
    return memcmp(at, capture->start, (size_t)length) == 0 ? at + length : NULL;
}

static const char *match_sequence(Matcher *matcher, const char *at, const char *pattern)
{
    while (at && pattern < matcher->pattern_end) {
        sandbox_charge(matcher->lua, 1);
        bool is_last = pattern + 1 == matcher->pattern_end;
        uint8_t escaped = *pattern == '%' && !is_last ? (uint8_t)pattern[1] : 0;
        if (*pattern == '(')
            return open_capture(matcher, at, pattern + 1);
        if (*pattern == ')')
            return close_capture(matcher, at, pattern + 1);
        if (*pattern == '$' && is_last)
            return at == matcher->text_end ? at : NULL;
        if (escaped == 'b') {
            at = skip_balanced(matcher, at, &pattern);
        } else if (escaped == 'f') {
            at = skip_frontier(matcher, at, &pattern);
        } else if (is_within(escaped, '0', '9')) {
            at = skip_captured(matcher, at, &pattern);
        } else {
            Item item = read_item(matcher, pattern);
            if (item.end < matcher->pattern_end && *item.end && strchr("*+?-", *item.end))
                return match_repeated(matcher, at, item);
            at = accepts(matcher, item, at) ? at + 1 : NULL;
            pattern = item.end;
        }
    }
    return at;
}

static const char *match_rest(Matcher *matcher, const char *at, const char *pattern)
{
    if (++matcher->depth > DEPTH_MAX)
        luaL_error(matcher->lua, "pattern too complex");
    const char *end = match_sequence(matcher, at, pattern);
    matcher->depth--;
    return end;
}

const char *pattern_match(Matcher *matcher, const char *at, const char *pattern)
{
    sandbox_charge(matcher->lua, 1);
    matcher->depth = matcher->capture_count = 0;
    return match_rest(matcher, at, pattern);
}
