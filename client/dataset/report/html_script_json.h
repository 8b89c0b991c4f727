// JSON for the inside of an HTML script element.
#pragma once

#include <jansson.h>

#include "common/base/array.h"

#define HTML_SCRIPT_JSON_SHORT_NUMBERS JSON_REAL_PRECISION(7)

// Appends it with no "<" left, so that no text in the data can end the element. `flags` are
// Jansson's.
void html_script_json_put(Bytes *out, const json_t *value, size_t flags);
