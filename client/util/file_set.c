#include "client/util/file_set.h"

#include <ctype.h>

#include "common/base/files.h"
#include "common/base/hash.h"
#include "common/base/text.h"

#define DIGITS_MIN 6
#define NUMBER_END 10000000
#define NO_NUMBER (-1)

// Names that differ only in their number, or one name without any.
typedef struct FileSeries {
    char *pattern;    // the name, without the number
    size_t number_at; // where that goes
    Bytes numbers;    // a bit for each; empty for a plain name
} FileSeries;

typedef struct SplitName {
    Path pattern;
    size_t number_at;
    long number;
    uint64_t hash; // of all but the number's value
} SplitName;

static SplitName split_name(const char *name)
{
    SplitName split = {.number = NO_NUMBER};
    const char *extension = strrchr(name, '.'), *digits = extension;
    while (digits && digits > name && isdigit((unsigned char)digits[-1]))
        digits--;
    long length = extension - digits;
    if (length == DIGITS_MIN || (length == DIGITS_MIN + 1 && digits[0] != '0')) {
        split.number = strtol(digits, NULL, 10);
        split.number_at = (size_t)(digits - name);
        TEXT_FORMAT(split.pattern.text, "%.*s%s", (int)split.number_at, name, extension);
    } else {
        TEXT_COPY(split.pattern.text, name);
    }
    split.hash = hash_bytes(split.pattern.text, strlen(split.pattern.text),
                            split.number_at + (split.number != NO_NUMBER));
    return split;
}

static bool has_number(const FileSeries *series, size_t number)
{
    return number / 8 < series->numbers.count &&
           series->numbers.items[number / 8] >> number % 8 & 1;
}

static void add_run(FileSet *set, const char *name, long count, long step)
{
    SplitName split = split_name(name);
    FileSeries *series = map_get(&set->by_pattern, split.hash);
    if (!series) {
        series = memory_new(1, sizeof *series);
        *series = (FileSeries){text_duplicate(split.pattern.text), split.number_at};
        array_push(&set->series, series);
        map_put(&set->by_pattern, split.hash, series);
    }
    if (split.number == NO_NUMBER)
        return;
    for (long number = split.number; count-- > 0 && number < NUMBER_END; number += step) {
        while (series->numbers.count <= (size_t)number / 8)
            array_push(&series->numbers, 0);
        series->numbers.items[number / 8] |= (uint8_t)(1U << number % 8);
    }
}

void file_set_add(FileSet *set, const char *name)
{
    add_run(set, name, 1, 1);
}

void file_set_add_line(FileSet *set, char *line)
{
    const char *name = strsep(&line, "\t");
    long count = line ? strtol(line, &line, 10) : 1, step = line ? strtol(line, NULL, 10) : 1;
    if (step > 0 && step < NUMBER_END)
        add_run(set, name, count, step);
}

bool file_set_has(const FileSet *set, const char *name)
{
    SplitName split = split_name(name);
    const FileSeries *series = map_get(&set->by_pattern, split.hash);
    return series && (split.number == NO_NUMBER || has_number(series, (size_t)split.number));
}

// Returns a number beyond the series if there is none from there on.
static size_t next_number(const FileSeries *series, size_t number)
{
    while (number / 8 < series->numbers.count && !has_number(series, number))
        number++;
    return number;
}

static void put_series(const FileSeries *series, Bytes *out)
{
    if (series->numbers.count == 0)
        bytes_format(out, "%s\n", series->pattern);
    for (size_t first = next_number(series, 0); has_number(series, first);) {
        size_t next = next_number(series, first + 1), step = next - first, count = 1;
        for (; has_number(series, next) && next == first + count * step; count++)
            next = next_number(series, next + 1);
        bytes_format(out, "%.*s%0*zu%s", (int)series->number_at, series->pattern, DIGITS_MIN, first,
                     series->pattern + series->number_at);
        if (count > 1)
            bytes_format(out, "\t%zu\t%zu", count, step);
        array_push(out, '\n');
        first = next;
    }
}

static int compare_series(const void *first, const void *second)
{
    const FileSeries *a = *(FileSeries *const *)first, *b = *(FileSeries *const *)second;
    int order = strcmp(a->pattern, b->pattern);
    return order ? order : (a->numbers.count > 0) - (b->numbers.count > 0);
}

void file_set_put(FileSet *set, Bytes *out)
{
    if (set->series.count > 0)
        qsort(set->series.items, set->series.count, sizeof(FileSeries *), compare_series);
    array_for_each (series, &set->series)
        put_series(*series, out);
}

void file_set_free(FileSet *set)
{
    array_for_each (series, &set->series) {
        free((*series)->pattern);
        array_free(&(*series)->numbers);
        free(*series);
    }
    array_free(&set->series);
    map_free(&set->by_pattern);
}
