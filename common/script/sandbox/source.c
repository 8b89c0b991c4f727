#include "common/script/sandbox/source.h"

#include "common/base/text.h"
#include "common/base/text_encoding.h"
#include "common/script/sandbox/bytecode.h"
#include "common/script/sandbox/lexer.h"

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

bool source_decode(Span file, int32_t sim_version, Bytes *text, Error *error)
{
    TextEncoding encoding = ENCODING_UNKNOWN;
    if (!rule_utf16_needs_byte_order_mark(sim_version) && file.size >= 2) {
        if (file.data[1] == 0 || starts_with(file, "\xff\xfe"))
            encoding = ENCODING_UTF16LE;
        else if (file.data[0] == 0)
            encoding = ENCODING_UTF16BE;
    }
    if (!text_decode(&encoding, &file, true, text, error))
        return false;
    if (starts_with(bytes_span(text), UTF8_BYTE_ORDER_MARK))
        bytes_consume(text, strlen(UTF8_BYTE_ORDER_MARK));
    if (starts_with(bytes_span(text), "#!"))
        bytes_consume(text, line_length(bytes_span(text)));
    return true;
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
    Lexer lexer = {text, 1};
    const uint8_t *copied = text.data;
    for (Lexeme token; (token = lexer_next(&lexer)).kind != LEXEME_END;) {
        if (token.kind != '#')
            continue;
        bytes_append(rewritten, copied, (size_t)(token.text.data - copied));
        copied = lexer.rest.data;
        bytes_format(rewritten, "\"%c%.*s\"^", SOURCE_LENGTH_MARK,
                     (int)operand_name_length(lexer.rest), (const char *)copied);
    }
    bytes_append(rewritten, copied, (size_t)(text.data + text.size - copied));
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

static int append_code(lua_State *lua, const void *data, size_t size, void *code)
{
    (void)lua;
    bytes_append(code, data, size);
    return 0;
}

void source_dump(lua_State *lua, Span text, int32_t sim_version, Bytes *code)
{
    Bytes dumped = {0};
    CallLines calls = {0};
    lua_dump(lua, append_code, &dumped, false);
    call_lines_find(text, &calls);
    bytecode_normalize(bytes_span(&dumped), &calls, rule_compiler_bugs_are_patched(sim_version),
                       code);
    array_free(&calls);
    array_free(&dumped);
}

typedef struct ByteReader {
    Span text;
    size_t asked; // the end of the text counts as one more byte
} ByteReader;

static const char *read_byte(lua_State *lua, void *object, size_t *size)
{
    (void)lua;
    ByteReader *reader = object;
    *size = reader->asked++ < reader->text.size;
    return *size ? (const char *)reader->text.data + reader->asked - 1 : NULL;
}

// A syntax error names its token, but not where that is. Lua has read one byte past it.
static size_t find_offending_token_end(lua_State *lua, Span text)
{
    ByteReader reader = {text};
    lua_load(lua, read_byte, &reader, "", "t");
    lua_pop(lua, 1);
    return reader.asked - 1;
}

void source_normalize_error(lua_State *lua, Span text, const char *chunk_name)
{
    static const char EXPECTED[] = ": ')' expected";
    // The chunk's name may be its source, and hold anything.
    lua_Debug chunk;
    luaL_loadbufferx(lua, "", 0, chunk_name, "t");
    lua_getinfo(lua, ">S", &chunk);
    const char *message = lua_tostring(lua, -1);
    size_t name_length = strlen(chunk.short_src);
    if (strncmp(message, chunk.short_src, name_length) != 0 || message[name_length] != ':')
        return;
    char *cause;
    long error_line = strtol(message + name_length + 1, &cause, 10);
    if (strncmp(cause, EXPECTED, strlen(EXPECTED)) != 0)
        return;
    const char *near = strstr(cause, " near ");
    bool is_at_end = near && text_equal(near, " near <eof>");
    int line =
        call_lines_find_unclosed(text, is_at_end ? SIZE_MAX : find_offending_token_end(lua, text));
    if (line == 0 || line == error_line)
        return;
    lua_pushfstring(lua, "%s:%d%s (to close '(' at line %d)%s", chunk.short_src, (int)error_line,
                    EXPECTED, line, near ? near : "");
    lua_replace(lua, -2);
}
