// Takes typed values out of a JSON object. A key that is missing or of the wrong type reads as zero
// and becomes a finding, so that one pass reports every one.
#pragma once

#include "client/dataset/read/findings.h"
#include "common/base/maths.h"

typedef struct Keys {
    const json_t *object;
    Findings *findings;
    Fault at;      // where the object is, and the rule that a wrong type breaks
    Span document; // if given, a key's line is looked up in this text
    bool failed;   // a key was missing or of the wrong type
} Keys;

// Where a fault in the key's value is.
Fault keys_fault(const Keys *keys, const char *key, const char *rule);

bool keys_has(const Keys *keys, const char *key);
// Reports that the key is missing, or else what it must be.
void keys_refuse(Keys *keys, const char *key, const char *expected);

bool keys_flag(Keys *keys, const char *key);
double keys_number(Keys *keys, const char *key);
// It may be written as 3 or as 3.0.
int64_t keys_whole(Keys *keys, const char *key, int64_t min, int64_t max);
void keys_numbers(Keys *keys, const char *key, double *values, size_t count);
Vec3 keys_vec3(Keys *keys, const char *key);
// Printable text that fits.
void keys_text(Keys *keys, const char *key, char *buffer, size_t size);
// The index of the text in a NULL-terminated list.
int keys_choice(Keys *keys, const char *key, const char *const *names);
// Text or null, which reads as "". Backslashes become slashes.
void keys_path(Keys *keys, const char *key, char *buffer, size_t size);

// Report under `rule` a value of the right type that is not the one given.
void keys_expect_number(Keys *keys, const char *key, double expected, double tolerance,
                        const char *rule);
void keys_expect_text(Keys *keys, const char *key, const char *expected, const char *rule);
