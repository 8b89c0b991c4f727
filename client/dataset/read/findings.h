// Validation findings: the errors and warnings about an episode or a store.
#pragma once

#include <jansson.h>

#include "common/base/array.h"

// Of one rule in one episode. Further ones are only counted.
#define FINDINGS_PER_RULE 3

#define NO_FRAME (-1)

typedef enum Severity {
    SEVERITY_ERROR,
    SEVERITY_WARNING,
} Severity;

// Where a fault is, and what to do about it.
typedef struct Fault {
    const char *rule; // a short, constant name; docs/reference/validation.md lists them
    const char *file;
    int32_t line;  // 0 for none
    int32_t frame; // or NO_FRAME
    Severity severity;
    const char *repair; // a command, or NULL
} Fault;

typedef struct Finding {
    Fault fault; // owns `file` and `repair`
    char *message;
    int64_t more; // faults of the same rule that follow this one, and are not listed
} Finding;

// A zeroed one is empty.
typedef struct Findings {
    Array(Finding) listed;
    int64_t errors, warnings; // listed or not
} Findings;

__attribute__((format(printf, 3, 4))) void findings_add(Findings *findings, Fault fault,
                                                        const char *format, ...);
// As if each had been added in turn.
void findings_append(Findings *findings, const Findings *later);
void findings_free(Findings *findings);

// Returns NULL if there is no error.
const Finding *findings_first_error(const Findings *findings);

// Writes "file:line: frame 12: message".
void finding_describe(const Finding *finding, char *buffer, size_t size);

// `episode_id` is NULL for a finding about a whole store.
json_t *finding_json(const Finding *finding, const char *episode_id);
