#include "common/script/token_list.h"

#include "common/base/text.h"
#include "common/script/sandbox/source.h"

static Span without_quotes(Span string)
{
    size_t quote = 1;
    if (string.data[0] == '[')
        while (string.data[quote++] == '=')
            continue;
    return (Span){string.data + quote, string.size - MIN(2 * quote, string.size)};
}

static bool starts_comparison(const Lexeme *lexeme, Span rest)
{
    return lexeme->kind > 0 && lexeme->kind < LEXEME_END && strchr("=~<>", lexeme->kind) &&
           rest.size > 0 && rest.data[0] == '=';
}

TokenList token_list_read(Span source)
{
    TokenList tokens = {0};
    Bytes decoded = {0};
    // Loading the script reports an encoding error.
    if (!source_decode(source, SIM_VERSION, &decoded, &(Error){0}))
        decoded.count = 0;
    Lexer lexer = {bytes_span(&decoded), 1};
    for (Lexeme lexeme; (lexeme = lexer_next(&lexer)).kind != LEXEME_END;) {
        if (starts_comparison(&lexeme, lexer.rest)) {
            lexeme.kind = LEXEME_OTHER;
            lexeme.text.size += lexer_next(&lexer).text.size;
        }
        Span text = lexeme.kind == LEXEME_STRING ? without_quotes(lexeme.text) : lexeme.text;
        Token token = {lexeme.kind, lexeme.line, memory_new(text.size + 1, 1)};
        memcpy(token.text, text.data, text.size);
        array_push(&tokens, token);
    }
    array_free(&decoded);
    return tokens;
}

void token_list_free(TokenList *tokens)
{
    array_for_each (token, tokens)
        free(token->text);
    array_free(tokens);
}

Token token_at(const TokenList *tokens, int index)
{
    return index >= 0 && (size_t)index < tokens->count ? tokens->items[index]
                                                       : (Token){LEXEME_END, 0, ""};
}

bool token_at_is_among(const TokenList *tokens, int index, const char *const *texts)
{
    Token token = token_at(tokens, index);
    return token.kind != LEXEME_STRING && text_index(texts, token.text) >= 0;
}

size_t token_at_prefix_length(const TokenList *tokens, int index)
{
    Token token = token_at(tokens, index);
    bool is_extended = TOKEN_AT_IS(tokens, index + 1, "..") || strchr(token.text, '%');
    return token.kind == LEXEME_STRING && is_extended ? strcspn(token.text, "%(") : 0;
}
