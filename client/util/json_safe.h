// JSON constructors that never return NULL. Jansson gives NULL for what JSON cannot hold, and that
// would take the whole enclosing document with it.
#pragma once

#include <jansson.h>
#include <math.h>

#include "common/base/memory.h"
#include "common/base/text.h"

// Null unless it is finite. Sums of finite numbers need not be, and a share of nothing is not.
static inline json_t *value_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

static inline json_t *value_share(int64_t part, int64_t whole)
{
    return whole > 0 ? json_real((double)part / (double)whole) : json_null();
}

// For text that need not be UTF-8, such as a path. Null if there is none.
static inline json_t *value_text(const char *text)
{
    if (!text || !text[0])
        return json_null();
    char *copy = text_duplicate(text);
    text_make_printable(copy);
    json_t *value = json_string(copy);
    free(copy);
    return value;
}
