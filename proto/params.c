#include "proto/params.h"

#include <jansson.h>

#include "common/base/text.h"

static json_t *parse(const char *params)
{
    return params[0] ? json_loads(params, JSON_REJECT_DUPLICATES, NULL) : json_object();
}

static bool is_plain(const json_t *value)
{
    return json_is_number(value) || json_is_boolean(value) || json_is_string(value);
}

// With 15 digits, so that 0.1 is stored as it was typed. The scenario gets what is stored.
#define DUMP_FLAGS (JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY | JSON_REAL_PRECISION(15))

// Takes over the object.
static bool write_object(json_t *object, char params[SETTINGS_SIZE], Error *error)
{
    size_t count = json_object_size(object);
    char *text = json_dumps(object, DUMP_FLAGS);
    json_decref(object);
    bool ok = count <= PARAMS_MAX && text_copy(params, SETTINGS_SIZE, text) &&
              text_is_printable(text, strlen(text));
    free(text);
    return ok || error_input(
                     error, "a scenario takes at most %d parameters, in %d printable bytes of JSON",
                     PARAMS_MAX, SETTINGS_SIZE - 1);
}

bool params_set(char params[SETTINGS_SIZE], const char *assignment, Error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || equals == assignment || !text_is_printable(assignment, strlen(assignment)))
        return error_input(error, "--set takes KEY=VALUE, such as vary=1, not '%s'", assignment);
    json_t *value = json_loads(equals + 1, JSON_DECODE_ANY, NULL);
    if (!json_is_number(value) && !json_is_boolean(value)) {
        json_decref(value);
        value = json_string(equals + 1);
    }
    json_t *object = parse(params);
    json_object_setn_new(object, assignment, (size_t)(equals - assignment), value);
    return write_object(object, params, error);
}

bool params_settle(char params[SETTINGS_SIZE], const char *defaults, Error *error)
{
    json_t *object = parse(params), *value;
    const char *key;
    bool ok = json_is_object(object);
    json_object_foreach(object, key, value) ok &= is_plain(value);
    if (!ok) {
        json_decref(object);
        return error_input(error, "params must be a JSON object of numbers, flags and texts");
    }
    json_object_update_missing_new(object, parse(defaults));
    return write_object(object, params, error);
}

Params params_read(const char *params)
{
    Params read = {0};
    json_t *object = parse(params), *value;
    const char *key;
    json_object_foreach(object, key, value)
    {
        if (read.count == PARAMS_MAX || !is_plain(value))
            continue;
        read.keys[read.count] = text_duplicate(key);
        read.values[read.count++] = json_is_string(value) ? text_duplicate(json_string_value(value))
                                                          : json_dumps(value, DUMP_FLAGS);
    }
    json_decref(object);
    return read;
}

void params_free(Params *params)
{
    for (size_t i = 0; i < params->count; i++) {
        free(params->keys[i]);
        free(params->values[i]);
    }
    params->count = 0;
}
