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

static inline void names_free(Names *names)
{
    array_for_each (name, names)
        free(*name);
    array_free(names);
}
