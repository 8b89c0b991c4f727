// Redaction: decides which of the input's words may appear in an aggregate. It learns every name
// and id in the input, so ask it only once all of that has been seen.
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define REDACTOR_WORD_MAX 64

// Stands for every word that may not appear.
#define REDACTOR_WITHHELD "withheld"

// Of a fixed size. Release with free().
typedef struct Redactor Redactor;
Redactor *redactor_new(void);

void redactor_learn(Redactor *redactor, const char *identity);

// Learns the names and ids anywhere inside a value, whose own key is `key`.
void redactor_learn_within(Redactor *redactor, const char *key, json_t *value);

// Whether the text is 1 to REDACTOR_WORD_MAX letters, digits, hyphens and underscores.
bool redactor_is_word(const char *text);

bool redactor_allows(const Redactor *redactor, const char *word);
