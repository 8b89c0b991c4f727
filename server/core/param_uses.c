#include "server/core/param_uses.h"

#include "common/base/text.h"

enum {
    USE_TESTED = 1 << 0,         // if params.key then
    USE_VALUE = 1 << 1,          // any other params.key
    USE_FIELD = 1 << 2,          // other.key, or { key = 1 }
    USE_STRING = 1 << 3,         // "key"
    USE_VARIABLE = 1 << 4,       // key
    USE_PREFIX = 1 << 5,         // "ke" .. y
    USE_SUFFIX = 1 << 6,         // k .. "ey"
    USE_TESTED_NONZERO = 1 << 7, // key and key ~= 0, of any table or none
};

// The caller frees it. Jansson takes a key's length only from 2.14.
static char *copy_key(const char *name, size_t length)
{
    char *key = text_duplicate(name);
    key[length] = '\0';
    return key;
}

static json_int_t uses_of(const ParamUses *uses, const char *name, size_t length)
{
    char *key = copy_key(name, length);
    json_int_t found = json_integer_value(json_object_get(uses->names, key));
    free(key);
    return found;
}

static bool has_use(const ParamUses *uses, const char *name, int wanted)
{
    return uses_of(uses, name, strlen(name)) & wanted;
}

static void add_use(ParamUses *uses, const char *name, size_t length, int use)
{
    char *key = copy_key(name, length);
    json_object_set_new(uses->names, key, json_integer(uses_of(uses, name, length) | use));
    free(key);
}

// Reading a script

// Returns the name of Build's third argument, if the script defines Build.
static const char *find_argument_name(ParamUses *uses, const TokenList *script)
{
    const char *name = "params";
    for (int i = 0; i < (int)script->count; i++) {
        if (!TOKEN_AT_IS(script, i, "Build"))
            continue;
        int open = TOKEN_AT_IS(script, i + 1, "=") ? i + 3 : i + 1, place = 0;
        bool is_plain = TOKEN_AT_IS(script, open - (open == i + 1 ? 2 : 1), "function");
        for (int at = open + 1; is_plain && !TOKEN_AT_IS(script, at, ")", ""); at++) {
            is_plain = !TOKEN_AT_IS(script, at, "...");
            if (token_at(script, at).kind == LEXEME_NAME && ++place == 3)
                name = token_at(script, at).text;
        }
        uses->is_passed_on |= !is_plain;
    }
    return name;
}

static bool is_in_function_header(const TokenList *script, int at)
{
    while (TOKEN_AT_IS(script, at - 1, ",") && token_at(script, at - 2).kind == LEXEME_NAME)
        at -= 2;
    if (!TOKEN_AT_IS(script, --at, "("))
        return false;
    while (token_at(script, at - 1).kind == LEXEME_NAME || TOKEN_AT_IS(script, at - 1, ".", ":"))
        at--;
    return TOKEN_AT_IS(script, at - 1, "function");
}

// Whether `key and key ~= 0` or `key and table.key ~= 0` has its second key here.
static bool ends_nonzero_test(const TokenList *script, int at)
{
    int before = TOKEN_AT_IS(script, at - 1, ".") ? at - 3 : at - 1;
    return TOKEN_AT_IS(script, at + 1, "~=") && TOKEN_AT_IS(script, at + 2, "0") &&
           TOKEN_AT_IS(script, before, "and") &&
           TOKEN_AT_IS(script, before - 1, token_at(script, at).text);
}

// Whether only the truth of the expression from `first` to `last` matters.
static bool is_only_tested(const TokenList *script, int first, int last)
{
    if (TOKEN_AT_IS(script, first - 1, "if", "elseif") && TOKEN_AT_IS(script, last + 1, "or"))
        return true;
    return TOKEN_AT_IS(script, first - 1, "not") || ends_nonzero_test(script, last) ||
           (TOKEN_AT_IS(script, first - 1, "if", "elseif", "and", "or", "=", "(", ",", "return") &&
            TOKEN_AT_IS(script, last + 1, "then", "and"));
}

// The tokens from `first` to `last` give the table of parameters. Returns the place of the key that
// is read from it, or -1.
static int add_table_use(ParamUses *uses, const TokenList *script, int first, int last)
{
    Token key = token_at(script, last + 2);
    bool is_indexed = TOKEN_AT_IS(script, last + 1, "[") && key.kind == LEXEME_STRING &&
                      TOKEN_AT_IS(script, last + 3, "]");
    if (!is_indexed && !TOKEN_AT_IS(script, last + 1, ".")) {
        uses->is_passed_on |=
            !is_in_function_header(script, first) && !TOKEN_AT_IS(script, last + 1, "and", "then");
        return -1;
    }
    add_use(uses, key.text, strlen(key.text),
            is_only_tested(script, first, last + 2 + is_indexed) ? USE_TESTED : USE_VALUE);
    return last + 2;
}

static void add_string(ParamUses *uses, const TokenList *script, int at)
{
    const char *text = token_at(script, at).text;
    add_use(uses, text, strlen(text),
            USE_STRING | (TOKEN_AT_IS(script, at - 1, "..") ? USE_SUFFIX : 0));
    size_t length = token_at_prefix_length(script, at), anchor = text[0] == '^';
    if (length > anchor)
        add_use(uses, text + anchor, length - anchor, USE_PREFIX);
}

static bool is_field(const TokenList *script, int at)
{
    return TOKEN_AT_IS(script, at - 1, ".") ||
           (TOKEN_AT_IS(script, at - 1, "{", ",", ";") && TOKEN_AT_IS(script, at + 1, "="));
}

void param_uses_add_script(ParamUses *uses, const TokenList *script)
{
    if (!uses->names)
        uses->names = json_object();
    const char *argument = find_argument_name(uses, script);
    for (int i = 0, key = -1; i < (int)script->count; i++) {
        Token token = script->items[i];
        if (token.kind == LEXEME_NAME && ends_nonzero_test(script, i))
            add_use(uses, token.text, strlen(token.text), USE_TESTED_NONZERO);
        if (i == key)
            continue;
        if (TOKEN_AT_IS(script, i, "GetParams"))
            key = add_table_use(uses, script, i - 2, i + 2);
        else if (TOKEN_AT_IS(script, i, "params", argument) && !is_field(script, i))
            key = add_table_use(uses, script, i, i);
        else if (token.kind == LEXEME_STRING)
            add_string(uses, script, i);
        else if (token.kind == LEXEME_NAME)
            add_use(uses, token.text, strlen(token.text),
                    is_field(script, i) ? USE_FIELD : USE_VARIABLE);
        uses->uses_globals_table |= TOKEN_AT_IS(script, i, "_G", "_ENV");
    }
}

void param_uses_free(ParamUses *uses)
{
    json_decref(uses->names);
    *uses = (ParamUses){0};
}

// Questions

bool param_uses_reads(const ParamUses *uses, const char *key)
{
    return has_use(uses, key, USE_TESTED | USE_VALUE);
}

static bool names_indirectly(const ParamUses *uses, const char *key)
{
    return uses->is_passed_on &&
           has_use(uses, key,
                   USE_FIELD | USE_STRING | (uses->uses_globals_table ? USE_VARIABLE : 0));
}

bool param_uses_names(const ParamUses *uses, const char *key)
{
    return param_uses_reads(uses, key) || names_indirectly(uses, key);
}

bool param_uses_may_read(const ParamUses *uses, const char *key)
{
    for (size_t i = 1; uses->is_passed_on && i < strlen(key); i++)
        if (uses_of(uses, key, i) & USE_PREFIX || has_use(uses, key + i, USE_SUFFIX))
            return true;
    return param_uses_names(uses, key);
}

bool param_uses_is_switch(const ParamUses *uses, const char *key)
{
    return has_use(uses, key, USE_TESTED) && !has_use(uses, key, USE_VALUE) &&
           !names_indirectly(uses, key);
}

bool param_uses_is_switch_word(const ParamUses *uses, const char *key, const char *word)
{
    return has_use(uses, key, USE_TESTED_NONZERO) && !has_use(uses, word, USE_STRING);
}
