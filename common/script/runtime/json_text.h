// JSON in a fixed buffer, which a Lua error can abandon without a leak.
#pragma once

#include "common/script/runtime/runtime.h"

#define JSON_MAX_BYTES 4096

// A zeroed one is empty.
typedef struct JsonText {
    size_t length;
    bool is_cut; // something did not fit, so it is not valid
    char text[JSON_MAX_BYTES + 1];
} JsonText;

void json_text_add(JsonText *json, const char *raw);
void json_text_add_integer(JsonText *json, int64_t value);
// Whatever is not printable UTF-8, a tab or a line end becomes "?", so the text at most doubles.
void json_text_add_string(JsonText *json, const char *text, size_t length);
