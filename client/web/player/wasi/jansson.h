// Stands in for Jansson, which Debian does not build for WebAssembly. The player only reads the
// members of a script's events, and the browser parses those.
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef struct json_t json_t;
typedef long long json_int_t;

json_t *json_loads(const char *text, size_t flags, void *error);
// Frees the members that were read from it too.
void json_decref(json_t *object);

json_t *json_object_get(const json_t *object, const char *key);
const char *json_string_value(const json_t *value);
json_int_t json_integer_value(const json_t *value);
bool json_is_true(const json_t *value);
