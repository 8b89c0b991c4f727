// A Lua file's tokens, for code that looks at a token's neighbours. It takes any bytes.
#pragma once

#include "common/script/sandbox/lexer.h"

typedef struct Token {
    int kind; // as in lexer.h
    int line;
    char *text; // a string's has no quotes, and its escapes are as they were written
} Token;

// A comparison such as `~=` is one token here.
typedef Array(Token) TokenList;

TokenList token_list_read(Span source);
void token_list_free(TokenList *tokens);

// Beyond either end, this is a LEXEME_END with an empty text.
Token token_at(const TokenList *tokens, int index);
// Whether the token has one of the NULL-terminated texts, and is not a string.
bool token_at_is_among(const TokenList *tokens, int index, const char *const *texts);

#define TOKEN_AT_IS(tokens, index, ...) \
    token_at_is_among(tokens, index, (const char *const[]){__VA_ARGS__, NULL})

// If the token is a string from which a longer one may be made, by `..` or as a format or pattern,
// returns the length of the part that the longer one starts with. Otherwise 0.
size_t token_at_prefix_length(const TokenList *tokens, int index);
