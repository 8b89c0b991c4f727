#include "client/pubg/word_counts.h"

#include "client/pubg/allowlist.h"
#include "common/base/string_list.h"
#include "common/base/text.h"

static void add_to(json_t *counts, const char *word, json_int_t more)
{
    json_t *count = json_object_get(counts, word);
    if (count)
        json_integer_set(count, json_integer_value(count) + more);
    else
        json_object_set_new(counts, word, json_integer(more));
}

void word_counts_add(WordCounts *words, const char *word)
{
    if (!words->counts)
        words->counts = json_object();
    bool has_room = json_object_size(words->counts) < WORD_COUNTS_MAX ||
                    json_object_get(words->counts, word) || allowlist_has(word);
    add_to(words->counts, has_room && redactor_is_word(word) ? word : REDACTOR_WITHHELD, 1);
}

void word_counts_free(WordCounts *words)
{
    json_decref(words->counts);
    *words = (WordCounts){0};
}

json_t *word_counts_json(const WordCounts *words, const Redactor *redactor)
{
    json_t *allowed = json_object(), *sorted = json_object(), *count;
    const char *word;
    json_object_foreach(words->counts, word, count)
        add_to(allowed, redactor_allows(redactor, word) ? word : REDACTOR_WITHHELD,
               json_integer_value(count));

    StringList names = {0};
    json_object_foreach(allowed, word, count) array_push(&names, text_duplicate(word));
    string_list_sort(&names);
    array_for_each (name, &names)
        json_object_set(sorted, *name, json_object_get(allowed, *name));
    string_list_free(&names);
    json_decref(allowed);
    return sorted;
}
