#include "proto/messages/params.h"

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

bool params_write(const json_t *object, char params[SETTINGS_SIZE], Error *error)
{
    size_t count = json_object_size(object);
    char *text = json_dumps(object, DUMP_FLAGS);
    bool ok = count <= PARAMS_MAX && text_copy(params, SETTINGS_SIZE, text) &&
              text_is_printable(text, strlen(text));
    free(text);
    return ok || error_input(
                     error, "a scenario takes at most %d parameters, in %d printable bytes of JSON",
                     PARAMS_MAX, SETTINGS_SIZE - 1);
}

// Of KEY in KEY=VALUE, without any spaces before the sign.
static int key_length(const char *assignment)
{
    int length = (int)strcspn(assignment, "=");
    while (length > 0 && assignment[length - 1] == ' ')
        length--;
    return length;
}

// 1.50 stays a text, since only the scenario knows whether it is a number.
static json_t *value_of(const char *text)
{
    json_t *value = json_loads(text, JSON_DECODE_ANY, NULL);
    char *written =
        json_is_number(value) || json_is_boolean(value) ? json_dumps(value, DUMP_FLAGS) : NULL;
    if (!written || !text_equal(written, text)) {
        json_decref(value);
        value = json_string(text);
    }
    free(written);
    return value;
}

bool params_set(char params[SETTINGS_SIZE], const char *assignment, Error *error)
{
    const char *equals = strchr(assignment, '=');
    if (!equals || key_length(assignment) == 0 ||
        !text_is_printable(assignment, strlen(assignment)))
        return error_input(error, "--set takes KEY=VALUE, such as vary=1, not '%s'", assignment);
    char *key = text_duplicate(assignment);
    key[key_length(assignment)] = '\0';
    json_t *object = parse(params), *value = value_of(equals + 1 + strspn(equals + 1, " "));
    const json_t *earlier = json_object_get(object, key);
    bool ok = !earlier || json_equal(earlier, value) ||
              error_input(error, "%s is set twice, to different values. Keep one", key);
    json_object_set_new(object, key, value);
    ok = ok && params_write(object, params, error);
    json_decref(object);
    free(key);
    return ok;
}

bool params_error_is_about(const Error *error, const char *assignment)
{
    size_t length = (size_t)key_length(assignment);
    if (strncmp(error->message, assignment, length) != 0)
        return false;
    const char *rest = error->message + length;
    return strncmp(rest, " is ", strlen(" is ")) == 0 ||
           strncmp(rest, " must ", strlen(" must ")) == 0;
}

bool params_normalize(char params[SETTINGS_SIZE], const char *defaults, Error *error)
{
    json_t *object = parse(params), *value;
    const char *key;
    bool ok = json_is_object(object);
    json_object_foreach(object, key, value) ok &= is_plain(value);
    if (!ok) {
        json_decref(object);
        return error_input(
            error, "params must be a JSON object of numbers, flags and texts, with each key once");
    }
    json_object_update_missing_new(object, parse(defaults));
    ok = params_write(object, params, error);
    json_decref(object);
    return ok;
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
