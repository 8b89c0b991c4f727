// Decides which of the input's words may appear in an aggregate. It learns every name and id in
// the input, so ask it only once all of that has been seen.
#pragma once

#include <jansson.h>
#include <stdbool.h>

#define CENSOR_WORD_MAX 64

// Stands for every word that may not appear.
#define CENSOR_WITHHELD "withheld"

// Of a fixed size. Release with free().
typedef struct Censor Censor;
Censor *censor_new(void);

void censor_learn(Censor *censor, const char *identity);

// Learns the names and ids anywhere inside a value, whose own key is `key`.
void censor_learn_within(Censor *censor, const char *key, json_t *value);

// Whether the text is 1 to CENSOR_WORD_MAX letters, digits, hyphens and underscores.
bool censor_is_word(const char *text);

bool censor_allows(const Censor *censor, const char *word);
