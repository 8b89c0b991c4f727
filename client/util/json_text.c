#include "client/util/json_text.h"

#include <math.h>

#include "common/base/text.h"

void json_text_string(Bytes *out, const char *text)
{
    array_push(out, '"');
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++) {
        if (*byte == '"' || *byte == '\\')
            bytes_format(out, "\\%c", *byte);
        else if (*byte < 0x20)
            bytes_format(out, "\\u%04x", *byte);
        else
            array_push(out, *byte);
    }
    array_push(out, '"');
}

const char *json_text_flag(bool flag)
{
    return flag ? "true" : "false";
}

void json_text_number(Bytes *out, double value)
{
    // A third of a trajectory's numbers are zero.
    if (value == 0)
        bytes_append_text(out, signbit(value) ? "-0.0" : "0.0");
    else
        bytes_format(out, value == trunc(value) && fabs(value) < 1e17 ? "%.1f" : "%.17g", value);
}

void json_text_numbers(Bytes *out, const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (i > 0)
            array_push(out, ',');
        json_text_number(out, values[i]);
    }
}

static int append_dump(const char *text, size_t size, void *out)
{
    bytes_append(out, text, size);
    return 0;
}

void json_text_value(Bytes *out, const json_t *value)
{
    json_dump_callback(value, append_dump, out, JSON_COMPACT);
}

void json_text_document(Bytes *out, const json_t *document)
{
    json_dump_callback(document, append_dump, out, JSON_INDENT(2));
    array_push(out, '\n');
}
