// What the source of a scenario's scripts shows about the parameters that it has not declared:
// which keys they can read, and which of those are switches. Where it cannot tell, it allows a key
// and leaves a value as it is.
#pragma once

#include <jansson.h>

#include "common/script/token_list.h"

// A zeroed one has seen no script.
typedef struct ParamUses {
    json_t *names;     // each name and string, with a bit for each way in which it appears
    bool is_passed_on; // the table of parameters is used otherwise than as `params.key`
    bool uses_globals_table;
} ParamUses;

void param_uses_add_script(ParamUses *uses, const TokenList *script);
void param_uses_free(ParamUses *uses);

// Whether a script has `params.key`.
bool param_uses_reads(const ParamUses *uses, const char *key);
// Whether a script has the key where it could stand for a parameter.
bool param_uses_names(const ParamUses *uses, const char *key);
// The same, or a script might put the key together.
bool param_uses_may_read(const ParamUses *uses, const char *key);

// Whether scripts only ever test it, as in `if params.key then`.
bool param_uses_is_switch(const ParamUses *uses, const char *key);
// Whether they have `key and key ~= 0`, and never mention the word, such as "off", that it is set
// to.
bool param_uses_is_switch_word(const ParamUses *uses, const char *key, const char *word);
