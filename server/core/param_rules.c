#include "server/core/param_rules.h"

#include <limits.h>
#include <math.h>
#include <strings.h>

#include "common/asset/asset_cache.h"
#include "common/base/spelling.h"
#include "common/base/text.h"
#include "common/script/host.h"
#include "proto/messages/params.h"

// Values

static json_t *switch_value(const char *text)
{
    static const char *const WORDS[] = {"0", "1", "false", "true", "no", "yes", "off", "on"};
    for (size_t i = 0; i < COUNT_OF(WORDS); i++)
        if (strcasecmp(text, WORDS[i]) == 0)
            return json_boolean(i % 2);
    return NULL;
}

static json_t *number_value(const ParamDeclaration *declaration, const char *text)
{
    int64_t integer;
    double number;
    if (!text_to_double(text, &number) || number < declaration->min || number > declaration->max)
        return NULL;
    if (declaration->type == PARAM_NUMBER)
        return json_real(number == 0 ? 0 : number); // one zero, without a sign
    if (text_to_int(text, &integer))
        return json_integer(integer);
    return number == floor(number) && fabs(number) < 0x1p53 ? json_integer((json_int_t)number)
                                                            : NULL;
}

json_t *param_value(const ParamDeclaration *declaration, const char *text)
{
    return declaration->type == PARAM_TEXT     ? json_string(text)
           : declaration->type == PARAM_SWITCH ? switch_value(text)
                                               : number_value(declaration, text);
}

static bool refuse_value(const ParamDeclaration *declaration, const char *key, const char *text,
                         Error *error)
{
    if (!declaration || declaration->type == PARAM_SWITCH)
        return error_input(error, "%s must be on or off (or 1, 0, true, false, yes, no), not '%s'",
                           key, text);
    char range[96] = "";
    double min = declaration->min, max = declaration->max;
    if (isfinite(min) && isfinite(max))
        TEXT_FORMAT(range, " from %.15g to %.15g", min, max);
    else if (isfinite(min) || isfinite(max))
        TEXT_FORMAT(range, " of at %s %.15g", isfinite(min) ? "least" : "most",
                    isfinite(min) ? min : max);
    return error_input(error, "%s must be a %snumber%s, not '%s'", key,
                       declaration->type == PARAM_INTEGER ? "whole " : "", range, text);
}

// Returns NULL if the key is a switch, and the text is neither a number nor a word for one.
static json_t *undeclared_value(const ParamUses *uses, const char *key, const char *text)
{
    double number;
    bool is_number = text_to_double(text, &number);
    if (param_uses_is_switch(uses, key))
        return is_number ? json_boolean(number != 0) : switch_value(text);
    if (!is_number && switch_value(text) && param_uses_is_switch_word(uses, key, text))
        return switch_value(text);
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    if (json_is_number(value) || json_is_boolean(value))
        return value;
    json_decref(value);
    return json_string(text);
}

// Keys

typedef struct Nearest {
    const char *key, *name;
    int score;
} Nearest;

// Of two that are equally near, one that is certainly a parameter wins.
static void consider(Nearest *nearest, const char *name, bool is_certain)
{
    int score = 2 * spelling_distance(nearest->key, name) + !is_certain;
    if (score < nearest->score && text_is_printable(name, strlen(name)))
        *nearest = (Nearest){nearest->key, name, score};
}

static bool refuse_key(const ParamRules *rules, const char *scenario_name, const char *key,
                       Error *error)
{
    Nearest nearest = {key, NULL, INT_MAX};
    array_for_each (declaration, &rules->declared)
        consider(&nearest, declaration->name, true);
    const char *name;
    json_t *use;
    json_object_foreach(rules->uses.names, name, use)
    {
        if (name[0] && param_uses_names(&rules->uses, name))
            consider(&nearest, name, param_uses_reads(&rules->uses, name));
    }
    if (!nearest.name)
        return error_input(error, "%s is not a parameter of %s, which has none", key,
                           scenario_name);
    return error_input(error,
                       "%s is not a parameter of %s%s. The nearest name is %s, and `simtrace "
                       "scenario show` lists them all",
                       key, scenario_name,
                       rules->takes_undeclared ? ": none of its scripts reads it" : "",
                       nearest.name);
}

static bool add_given(const ParamRules *rules, const char *scenario_name, const char *key,
                      const char *text, json_t *stored, Error *error)
{
    const ParamDeclaration *declaration = param_declarations_find(&rules->declared, key);
    if (!declaration && !param_uses_may_read(&rules->uses, key))
        return refuse_key(rules, scenario_name, key, error);
    json_t *value =
        declaration ? param_value(declaration, text) : undeclared_value(&rules->uses, key, text);
    return json_object_set_new(stored, key, value) == 0 ||
           refuse_value(declaration, key, text, error);
}

bool param_rules_apply(const ParamRules *rules, const char *scenario_name,
                       char params[SETTINGS_SIZE], Error *error)
{
    if (rules->failure.kind != ERROR_NONE) {
        *error = rules->failure;
        return false;
    }
    json_t *stored = json_object();
    array_for_each (declaration, &rules->declared)
        json_object_set_new(stored, declaration->name,
                            param_value(declaration, declaration->default_value));
    Params given = params_read(params);
    bool ok = true;
    for (size_t i = 0; ok && i < given.count; i++)
        ok = add_given(rules, scenario_name, given.keys[i], given.values[i], stored, error);
    ok = ok && params_write(stored, params, error);
    if (!ok)
        text_make_printable(error->message);
    params_free(&given);
    json_decref(stored);
    return ok;
}

// Reading the rules

// Returns the place after any `.name` and `[index]` that start at `at`.
static int skip_indexing(const TokenList *script, int at)
{
    for (int depth = 0; at < (int)script->count; at++) {
        depth += TOKEN_AT_IS(script, at, "[");
        if (depth == 0 && !TOKEN_AT_IS(script, at, ".") && !TOKEN_AT_IS(script, at - 1, "."))
            break;
        depth -= TOKEN_AT_IS(script, at, "]");
    }
    return at;
}

static bool reads_global_params(const TokenList *script)
{
    for (int i = 0; i < (int)script->count; i++)
        if (TOKEN_AT_IS(script, i, "Params") && !TOKEN_AT_IS(script, i - 1, ".", ":") &&
            !TOKEN_AT_IS(script, skip_indexing(script, i + 1), "="))
            return true;
    return false;
}

// The line of the entry of Params with that name, or else of Params.
static int line_of_entry(const TokenList *script, const char *name)
{
    int line = 0;
    for (int i = 0; i < (int)script->count; i++) {
        if (!line && TOKEN_AT_IS(script, i, "Params"))
            line = script->items[i].line;
        else if (line && TOKEN_AT_IS(script, i, name) && TOKEN_AT_IS(script, i + 1, "="))
            return script->items[i].line;
    }
    return MAX(line, 1);
}

static DeclarationFault read_declarations(const Scenario *scenario, const char *params,
                                          ParamRules *rules)
{
    Params given = params_read(params);
    ScriptParam list[PARAMS_MAX];
    for (size_t i = 0; i < given.count; i++)
        list[i] = (ScriptParam){given.keys[i], given.values[i]};
    ScenarioCall call = {scenario->supply, scenario->path, 0, list, given.count};
    DeclarationFault fault = {0};
    Error error;
    // A wrong value may be why a file fails after its declaration, so that is checked first.
    if (!script_read_declarations(&call, &rules->declared, &fault, &error) &&
        rules->declared.count == 0)
        rules->failure = error;
    params_free(&given);
    // The defaults alone must fit in an episode's row.
    if (rules->declared.count > 0 &&
        !param_rules_apply(rules, scenario->name, (char[SETTINGS_SIZE]){0}, &error))
        fault = (DeclarationFault){error};
    return fault;
}

ParamRules param_rules_read(const Scenario *scenario, const char *params)
{
    ParamRules rules = {0};
    DeclarationFault fault = read_declarations(scenario, params, &rules);
    AssetRequest request = {ASSET_SCRIPT};
    TEXT_COPY(request.path, scenario->path);
    const Asset *source = scenario->supply.open(scenario->supply.context, &request, &(Error){0});
    TokenList script = token_list_read(source ? bytes_span(&source->bytes) : (Span){0});

    bool is_own_table = reads_global_params(&script);
    if (fault.error.kind != ERROR_NONE &&
        (rules.declared.count > 0 || (fault.resembles_declaration && !is_own_table)))
        error_set(&rules.failure, ERROR_INPUT, "%s:%d: %s", scenario->path,
                  line_of_entry(&script, fault.name), fault.error.message);
    text_make_printable(rules.failure.message);
    rules.takes_undeclared = rules.declared.count == 0 || is_own_table;
    if (rules.takes_undeclared)
        param_uses_add_script(&rules.uses, &script);
    token_list_free(&script);
    return rules;
}

void param_rules_free(ParamRules *rules)
{
    param_declarations_free(&rules->declared);
    param_uses_free(&rules->uses);
}
