// Runs one of SimTrace's programs to its end, and keeps what it said.
#pragma once

#include <jansson.h>

#include "common/base/error.h"

typedef struct SubprocessResult {
    char line[ERROR_MESSAGE_MAX]; // the first that it printed
    json_t *document;             // all of it, if that is JSON; the caller frees it in any case
} SubprocessResult;

// `words` is the program's name, its arguments and NULL. Unless it exits with 0 this fails, with
// the program's own error message if it printed one.
bool subprocess_run(const char *const *words, SubprocessResult *result, Error *error);

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})
