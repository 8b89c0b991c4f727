// Splits Lua source into tokens, as far as the sandbox needs them. It accepts any text.
#pragma once

#include "common/base/array.h"

// The kind of a token that is none of these is its first character.
enum {
    LEXEME_END = 256,
    LEXEME_NAME,
    LEXEME_KEYWORD,
    LEXEME_STRING,
    LEXEME_OTHER, // a number, `..`, `...` or `::`
};

typedef struct Lexeme {
    int kind;
    Span text;
    int line; // on which it ends
} Lexeme;

typedef struct Lexer {
    Span rest;
    int line; // start it at 1
} Lexer;

// Passes over white space and comments.
Lexeme lexer_next(Lexer *lexer);
bool lexeme_is(const Lexeme *token, const char *text);
