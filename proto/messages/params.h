// A scenario's parameters. They travel and are stored as the text of a JSON object, whose values
// are numbers, flags and texts. An empty text stands for an empty object.
#pragma once

#include <jansson.h>

#include "common/base/error.h"
#include "common/model/rows.h"

#define PARAMS_MAX 32

// Sets one from KEY=VALUE, as --set gives it. Fails if the key has another value already.
bool params_set(char params[SETTINGS_SIZE], const char *assignment, Error *error);

// Checks `params`, adds the defaults that it lacks, and writes it in the one way that compares
// equal.
bool params_normalize(char params[SETTINGS_SIZE], const char *defaults, Error *error);

// Writes an object of such values in that way.
bool params_write(const json_t *object, char params[SETTINGS_SIZE], Error *error);

// An error about one parameter starts with its key, and then " is " or " must ". Returns whether
// this one is about the key of KEY=VALUE, so that a file's line can be named.
bool params_error_is_about(const Error *error, const char *assignment);

typedef struct Params {
    size_t count;
    char *keys[PARAMS_MAX], *values[PARAMS_MAX]; // each as --set would give it
} Params;

// Passes over what params_normalize would refuse.
Params params_read(const char *params);
void params_free(Params *params);
