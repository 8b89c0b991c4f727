// A list of names, which it owns.
#pragma once

#include "common/base/array.h"

typedef Array(char *) Names;

static inline int names_compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static inline void names_sort(Names *names)
{
    if (names->count > 0)
        qsort(names->items, names->count, sizeof *names->items, names_compare);
}

// Returns the count if the name is not there.
static inline size_t names_find(const Names *names, const char *name)
{
    size_t index = 0;
    while (index < names->count && strcmp(names->items[index], name) != 0)
        index++;
    return index;
}

static inline void names_free(Names *names)
{
    array_for_each (name, names)
        free(*name);
    array_free(names);
}
