#include "common/script/sandbox/lexer.h"

static const char *const KEYWORDS[] = {"and",   "break", "do",       "else", "elseif", "end",
                                       "false", "for",   "function", "goto", "if",     "in",
                                       "local", "nil",   "not",      "or",   "repeat", "return",
                                       "then",  "true",  "until",    "while"};

// 0 beyond the end.
static uint8_t byte_at(Span text, size_t at)
{
    return at < text.size ? text.data[at] : 0;
}

static bool is_one_of(uint8_t byte, const char *set)
{
    return byte && strchr(set, byte);
}

static bool is_digit(uint8_t byte)
{
    return byte >= '0' && byte <= '9';
}

static bool is_in_name(uint8_t byte)
{
    return byte == '_' || is_digit(byte) || ((byte | 32) >= 'a' && (byte | 32) <= 'z');
}

// Each of these returns where the thing that starts at `start` ends.

// Returns `start` if no [==[ ... ]==] starts there.
static size_t long_bracket_end(Span text, size_t start)
{
    size_t level = 0;
    while (byte_at(text, start + 1 + level) == '=')
        level++;
    if (byte_at(text, start) != '[' || byte_at(text, start + 1 + level) != '[')
        return start;
    for (size_t at = start + level + 2; at < text.size;) {
        if (text.data[at++] != ']')
            continue;
        size_t first = at;
        while (byte_at(text, at) == '=')
            at++;
        if (byte_at(text, at) == ']' && at - first == level)
            return at + 1;
    }
    return text.size;
}

static size_t comment_end(Span text, size_t start)
{
    size_t at = long_bracket_end(text, start + 2);
    if (at == start + 2)
        while (at < text.size && !is_one_of(text.data[at], "\r\n"))
            at++;
    return at;
}

static size_t string_end(Span text, size_t start)
{
    if (!is_one_of(byte_at(text, start), "\"'"))
        return long_bracket_end(text, start);
    size_t at = start + 1;
    while (at < text.size && text.data[at] != text.data[start])
        at += text.data[at] == '\\' ? 2 : 1;
    return MIN(at + 1, text.size);
}

static size_t number_end(Span text, size_t start)
{
    const char *exponents = is_one_of(byte_at(text, start + 1), "xX") ? "pP" : "eE";
    size_t at = start + 1;
    while (is_in_name(byte_at(text, at)) || byte_at(text, at) == '.' ||
           (is_one_of(byte_at(text, at), "+-") && is_one_of(text.data[at - 1], exponents)))
        at++;
    return at;
}

static size_t space_end(Span text)
{
    for (size_t at = 0;;) {
        if (is_one_of(byte_at(text, at), " \t\r\n\v\f"))
            at++;
        else if (byte_at(text, at) == '-' && byte_at(text, at + 1) == '-')
            at = comment_end(text, at);
        else
            return at;
    }
}

// As in Lua, \r\n and \n\r are one line break each.
static Span take(Lexer *lexer, size_t length)
{
    Span taken = {lexer->rest.data, length};
    for (size_t at = 0; at < length; at++) {
        if (!is_one_of(taken.data[at], "\r\n"))
            continue;
        lexer->line++;
        at += is_one_of(byte_at(taken, at + 1), "\r\n") && taken.data[at + 1] != taken.data[at];
    }
    if (length > 0)
        lexer->rest = (Span){taken.data + length, lexer->rest.size - length};
    return taken;
}

bool lexeme_is(const Lexeme *token, const char *text)
{
    return token->text.size == strlen(text) && memcmp(token->text.data, text, strlen(text)) == 0;
}

Lexeme lexer_next(Lexer *lexer)
{
    take(lexer, space_end(lexer->rest));
    Span text = lexer->rest;
    uint8_t first = byte_at(text, 0), second = byte_at(text, 1);
    Lexeme token = {LEXEME_OTHER};
    size_t length = string_end(text, 0);
    if (text.size == 0) {
        token.kind = LEXEME_END;
    } else if (length > 0) {
        token.kind = LEXEME_STRING;
    } else if (is_digit(first) || (first == '.' && is_digit(second))) {
        length = number_end(text, 0);
    } else if (is_in_name(first)) {
        token.kind = LEXEME_NAME;
        while (is_in_name(byte_at(text, length)))
            length++;
    } else if (is_one_of(first, ".:") && second == first) {
        length = first == '.' && byte_at(text, 2) == '.' ? 3 : 2;
    } else {
        token.kind = first;
        length = 1;
    }
    token.text = take(lexer, length);
    token.line = lexer->line;
    for (size_t i = 0; token.kind == LEXEME_NAME && i < COUNT_OF(KEYWORDS); i++)
        if (lexeme_is(&token, KEYWORDS[i]))
            token.kind = LEXEME_KEYWORD;
    return token;
}
