// Takes typed values out of a JSON object. A key that is missing or of the wrong type reads as zero
// and becomes a finding, so that one pass reports every one.
#pragma once

#include "client/dataset/read/findings.h"
#include "common/base/maths.h"

typedef struct JsonFields {
    const json_t *object;
    Findings *findings;
    Fault at;      // where the object is, and the rule that a wrong type breaks
    Span document; // if given, a key's line is looked up in this text
    bool failed;   // a key was missing or of the wrong type
} JsonFields;

// Where a fault in the key's value is.
Fault json_fields_fault(const JsonFields *fields, const char *key, const char *rule);

bool json_fields_has(const JsonFields *fields, const char *key);
// Reports that the key is missing, or else what it must be.
void json_fields_refuse(JsonFields *fields, const char *key, const char *expected);

bool json_fields_flag(JsonFields *fields, const char *key);
double json_fields_number(JsonFields *fields, const char *key);
// It may be written as 3 or as 3.0.
int64_t json_fields_whole(JsonFields *fields, const char *key, int64_t min, int64_t max);
void json_fields_numbers(JsonFields *fields, const char *key, double *values, size_t count);
Vec3 json_fields_vec3(JsonFields *fields, const char *key);
// Printable text that fits.
void json_fields_text(JsonFields *fields, const char *key, char *buffer, size_t size);
// The index of the text in a NULL-terminated list.
int json_fields_choice(JsonFields *fields, const char *key, const char *const *names);
// Text or null, which reads as "". Backslashes become slashes.
void json_fields_path(JsonFields *fields, const char *key, char *buffer, size_t size);

// Report under `rule` a value of the right type that is not the one given.
void json_fields_expect_number(JsonFields *fields, const char *key, double expected,
                               double tolerance, const char *rule);
void json_fields_expect_text(JsonFields *fields, const char *key, const char *expected,
                             const char *rule);
