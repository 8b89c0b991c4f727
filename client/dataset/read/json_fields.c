#include "client/dataset/read/json_fields.h"

#include "common/base/text.h"

// Beyond this a double may not be the whole number that was written.
#define EXACT_DOUBLE_MAX 0x1p53

static int32_t line_of_key(Span document, const char *key)
{
    char quoted[80];
    TEXT_FORMAT(quoted, "\"%s\"", key);
    const uint8_t *found = memmem(document.data, document.size, quoted, strlen(quoted));
    int32_t line = found != NULL;
    for (const uint8_t *byte = document.data; found && byte < found; byte++)
        line += *byte == '\n';
    return line;
}

Fault json_fields_fault(const JsonFields *fields, const char *key, const char *rule)
{
    Fault fault = fields->at;
    fault.rule = rule;
    if (fields->document.size > 0)
        fault.line = line_of_key(fields->document, key);
    return fault;
}

bool json_fields_has(const JsonFields *fields, const char *key)
{
    return json_object_get(fields->object, key) != NULL;
}

void json_fields_refuse(JsonFields *fields, const char *key, const char *expected)
{
    fields->failed = true;
    Fault fault = json_fields_fault(fields, key, fields->at.rule);
    char *found = json_dumps(json_object_get(fields->object, key), JSON_ENCODE_ANY);
    if (found)
        findings_add(fields->findings, fault, "\"%s\" must be %s, not %.60s", key, expected, found);
    else
        findings_add(fields->findings, fault, "\"%s\" is missing", key);
    free(found);
}

bool json_fields_flag(JsonFields *fields, const char *key)
{
    const json_t *value = json_object_get(fields->object, key);
    if (!json_is_boolean(value))
        json_fields_refuse(fields, key, "true or false");
    return json_is_true(value);
}

double json_fields_number(JsonFields *fields, const char *key)
{
    const json_t *value = json_object_get(fields->object, key);
    if (!json_is_number(value))
        json_fields_refuse(fields, key, "a number");
    return json_number_value(value);
}

int64_t json_fields_whole(JsonFields *fields, const char *key, int64_t min, int64_t max)
{
    const json_t *value = json_object_get(fields->object, key);
    double real = json_real_value(value);
    bool is_whole_real =
        json_is_real(value) && real == trunc(real) && fabs(real) < EXACT_DOUBLE_MAX;
    int64_t whole = is_whole_real ? (int64_t)real : json_integer_value(value);
    if ((is_whole_real || json_is_integer(value)) && whole >= min && whole <= max)
        return whole;
    char expected[80] = "a whole number";
    if (min > INT64_MIN)
        TEXT_FORMAT(expected, "a whole number from %lld to %lld", (long long)min, (long long)max);
    json_fields_refuse(fields, key, expected);
    return 0;
}

void json_fields_numbers(JsonFields *fields, const char *key, double *values, size_t count)
{
    const json_t *list = json_object_get(fields->object, key);
    bool ok = json_array_size(list) == count;
    for (size_t i = 0; i < count; i++) {
        ok &= json_is_number(json_array_get(list, i));
        values[i] = json_number_value(json_array_get(list, i));
    }
    if (!ok)
        json_fields_refuse(fields, key,
                           count == 2 ? "a list of two numbers" : "a list of three numbers");
}

Vec3 json_fields_vec3(JsonFields *fields, const char *key)
{
    double values[3];
    json_fields_numbers(fields, key, values, 3);
    return (Vec3){values[0], values[1], values[2]};
}

void json_fields_text(JsonFields *fields, const char *key, char *buffer, size_t size)
{
    const json_t *value = json_object_get(fields->object, key);
    const char *text = json_string_value(value);
    if (text && text_is_printable(text, json_string_length(value)) && text_copy(buffer, size, text))
        return;
    char expected[64];
    TEXT_FORMAT(expected, "printable text of at most %zu bytes", size - 1);
    json_fields_refuse(fields, key, text ? expected : "text");
    buffer[0] = '\0';
}

int json_fields_choice(JsonFields *fields, const char *key, const char *const *names)
{
    const json_t *value = json_object_get(fields->object, key);
    const char *text = json_string_value(value);
    int index = text && strlen(text) == json_string_length(value) ? text_index(names, text) : -1;
    if (index < 0) {
        char expected[160];
        text_alternatives(expected, sizeof expected, names[0][0] ? names : names + 1);
        json_fields_refuse(fields, key, expected);
    }
    return MAX(index, 0);
}

void json_fields_path(JsonFields *fields, const char *key, char *buffer, size_t size)
{
    buffer[0] = '\0';
    if (json_is_null(json_object_get(fields->object, key)))
        return;
    json_fields_text(fields, key, buffer, size);
    for (char *slash = buffer; (slash = strchr(slash, '\\'));)
        *slash = '/';
}

void json_fields_expect_number(JsonFields *fields, const char *key, double expected,
                               double tolerance, const char *rule)
{
    double found = json_fields_number(fields, key);
    if (json_is_number(json_object_get(fields->object, key)) && fabs(found - expected) > tolerance)
        findings_add(fields->findings, json_fields_fault(fields, key, rule),
                     "\"%s\" is %.10g, not %.10g", key, found, expected);
}

void json_fields_expect_text(JsonFields *fields, const char *key, const char *expected,
                             const char *rule)
{
    const char *found = json_string_value(json_object_get(fields->object, key));
    if (!found)
        json_fields_refuse(fields, key, "text");
    else if (!text_equal(found, expected))
        findings_add(fields->findings, json_fields_fault(fields, key, rule),
                     "\"%s\" is \"%.100s\", not \"%s\"", key, found, expected);
}
