// A list of names, which it owns.
#pragma once

#include "common/base/array.h"

typedef Array(char *) StringList;

static inline int string_list_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static inline void string_list_sort(StringList *names)
{
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, string_list_compare);
}

// Returns the count if the name is not there.
static inline size_t string_list_find(const StringList *names, const char *name)
{
    size_t index = 0;
    while (index < names->count && strcmp(names->items[index], name) != 0)
        index++;
    return index;
}

static inline void string_list_free(StringList *names)
{
    array_for_each (name, names)
        free(*name);
    array_free(names);
}
