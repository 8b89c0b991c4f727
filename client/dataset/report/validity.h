// What the checks found: every fault counted by its rule, and the first few in full.
#pragma once

#include "client/dataset/read/source.h"

typedef struct RuleCount {
    const char *rule;
    Severity severity;
    int64_t faults;
} RuleCount;

// A zeroed one is empty.
typedef struct Validity {
    int64_t episodes, invalid_episodes, episodes_left_out;
    int64_t errors, warnings;
    Array(RuleCount) rules;
    Array(json_t *) first_errors, first_warnings;
    char first_error[ERROR_MESSAGE_MAX]; // with its place and the command that repairs it
} Validity;

void validity_add_source(Validity *validity, const Findings *findings);

// An episode is left out of the figures if its rows are invalid.
void validity_add_episode(Validity *validity, const LoadedEpisode *loaded, bool is_left_out);

// The findings name files, so an anonymous report has only their counts.
json_t *validity_json(const Validity *validity, bool with_findings);

void validity_free(Validity *validity);
