#include "common/script/runtime/json_text.h"

#include <inttypes.h>

#include "common/base/text.h"

#define UTF8_CHARACTER_MAX_BYTES 4

static void add_bytes(JsonText *json, const char *bytes, size_t size)
{
    json->is_cut |= size > JSON_MAX_BYTES - json->length;
    if (json->is_cut)
        return;
    memcpy(json->text + json->length, bytes, size);
    json->length += size;
    json->text[json->length] = '\0';
}

void json_text_add(JsonText *json, const char *raw)
{
    add_bytes(json, raw, strlen(raw));
}

void json_text_add_integer(JsonText *json, int64_t value)
{
    char digits[24];
    TEXT_FORMAT(digits, "%" PRId64, value);
    json_text_add(json, digits);
}

// Returns how many bytes of the text it has used.
static size_t add_character(JsonText *json, const char *text, size_t length)
{
    static const char SPECIAL[] = "\"\\\n\r\t", ESCAPED[] = "\"\\nrt";
    const char *special = text[0] ? strchr(SPECIAL, text[0]) : NULL;
    if (special) {
        add_bytes(json, (char[]){'\\', ESCAPED[special - SPECIAL]}, 2);
        return 1;
    }
    for (size_t size = 1; size <= MIN(length, UTF8_CHARACTER_MAX_BYTES); size++) {
        if (text_is_printable(text, size)) {
            add_bytes(json, text, size);
            return size;
        }
    }
    json_text_add(json, "?");
    return 1;
}

void json_text_add_string(JsonText *json, const char *text, size_t length)
{
    json_text_add(json, "\"");
    for (size_t at = 0; at < length && !json->is_cut;)
        at += add_character(json, text + at, length - at);
    json_text_add(json, "\"");
}
