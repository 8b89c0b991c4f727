#include "common/script/sandbox/source.h"

#include <iconv.h>

static bool starts_with(Span text, const char *prefix)
{
    return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static Span after(Span text, size_t count)
{
    return (Span){text.data + count, text.size - count};
}

static size_t line_length(Span text)
{
    size_t length = 0;
    while (length < text.size && text.data[length] != '\n' && text.data[length] != '\r')
        length++;
    return length;
}

// Lua begins with an ASCII character, so without a mark the zero beside it gives UTF-16 away.
static const char *utf16_order_of(Span file)
{
    if (file.size < 2)
        return NULL;
    if (starts_with(file, "\xff\xfe") || file.data[1] == 0)
        return "UTF-16LE";
    return starts_with(file, "\xfe\xff") || file.data[0] == 0 ? "UTF-16BE" : NULL;
}

static bool convert(const char *encoding, Span file, Bytes *text)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    size_t room = 2 * file.size;
    array_reserve(text, room);
    char *from = (char *)file.data, *to = (char *)text->items;
    bool has_converted = iconv(converter, &from, &file.size, &to, &room) != (size_t)-1;
    text->count = (size_t)(to - (char *)text->items);
    iconv_close(converter);
    return has_converted;
}

bool source_decode(Span file, Bytes *text)
{
    const char *encoding = utf16_order_of(file);
    if (!encoding)
        bytes_append(text, file.data, file.size);
    else if (!convert(encoding, file, text))
        return false;
    if (starts_with(bytes_span(text), "\xef\xbb\xbf"))
        bytes_consume(text, 3);
    if (starts_with(bytes_span(text), "#!"))
        bytes_consume(text, line_length(bytes_span(text)));
    return true;
}

// The rest reads only text that Lua has accepted, so whatever opens also closes.

// Of the [==[ ... ]==] that starts here, or 0.
static size_t long_bracket_length(Span text)
{
    if (!starts_with(text, "["))
        return 0;
    size_t level = 0;
    while (starts_with(after(text, 1 + level), "="))
        level++;
    if (!starts_with(after(text, 1 + level), "["))
        return 0;
    for (size_t at = level + 2;;) {
        if (text.data[at++] != ']')
            continue;
        size_t first = at;
        while (text.data[at] == '=')
            at++;
        if (text.data[at] == ']' && at - first == level)
            return at + 1;
    }
}

// Of the string or comment that starts here, or else 1.
static size_t length_to_copy(Span text)
{
    if (starts_with(text, "--")) {
        size_t bracket = long_bracket_length(after(text, 2));
        return bracket ? 2 + bracket : line_length(text);
    }
    if (text.data[0] != '"' && text.data[0] != '\'') {
        size_t bracket = long_bracket_length(text);
        return bracket ? bracket : 1;
    }
    size_t at = 1;
    while (text.data[at] != text.data[0])
        at += text.data[at] == '\\' ? 2 : 1;
    return at + 1;
}

static bool is_in_name(uint8_t byte)
{
    return byte == '_' || (byte >= '0' && byte <= '9') ||
           ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

// Of the `name` or `name.field` that starts here, or 0 if that is not the whole operand.
static size_t operand_name_length(Span text)
{
    size_t at = 0;
    while (at < text.size && (is_in_name(text.data[at]) ||
                              (text.data[at] == '.' && !starts_with(after(text, at), ".."))))
        at++;
    return at < text.size && strchr("([{:\"'", text.data[at]) ? 0 : at;
}

static void rewrite_lengths(Span text, Bytes *rewritten)
{
    while (text.size > 0) {
        size_t length = length_to_copy(text);
        if (text.data[0] == '#')
            bytes_format(rewritten, "\"%c%.*s\"^", SOURCE_LENGTH_MARK,
                         (int)operand_name_length(after(text, 1)), (const char *)text.data + 1);
        else
            bytes_append(rewritten, text.data, length);
        text = after(text, length);
    }
}

int source_compile(lua_State *lua, Span text, const char *chunk_name)
{
    // The text as written goes first, so that a syntax error is about what the user sees.
    int status = luaL_loadbufferx(lua, (const char *)text.data, text.size, chunk_name, "t");
    if (status != LUA_OK || text.size == 0 || !memchr(text.data, '#', text.size))
        return status;
    lua_pop(lua, 1);
    Bytes rewritten = {0};
    rewrite_lengths(text, &rewritten);
    status = luaL_loadbufferx(lua, (const char *)rewritten.items, rewritten.count, chunk_name, "t");
    array_free(&rewritten);
    return status;
}
