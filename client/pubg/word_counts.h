// How often each word occurs, for a bounded number of words. A zeroed one is empty.
#pragma once

#include "client/pubg/redact.h"

// Words of the allowlist are counted even beyond this.
#define WORD_COUNTS_MAX 1000

typedef struct WordCounts {
    json_t *counts;
} WordCounts;

void word_counts_add(WordCounts *words, const char *word);
void word_counts_free(WordCounts *words);

// An object in order of its keys. Words that the redactor does not allow, and those that there was
// no room for, are counted together as REDACTOR_WITHHELD.
json_t *word_counts_json(const WordCounts *words, const Redactor *redactor);
