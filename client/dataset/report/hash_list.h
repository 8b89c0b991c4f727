// The hashes of what a report read, as a file with a line for each episode. The SHA-256 of that
// file stands for the whole source (docs/report.md).
#pragma once

#include <stdio.h>

#include "client/dataset/read/source.h"
#include "client/util/atomic_output.h"

#define HASH_LIST_FILE "hashes.tsv"

typedef struct HashLine {
    char text[NAME_MAX + 4 * sizeof(Sha256Text) + 2];
} HashLine;

// Any thread may call it, also for an episode that could not be read.
HashLine hash_line_of(const LoadedEpisode *loaded);

typedef struct HashList {
    const Output *output;
    FILE *file;
    Sha256 digest;
} HashList;

// If it succeeds, end with hash_list_close.
bool hash_list_open(HashList *list, const Output *output, Error *error);
bool hash_list_add(HashList *list, const HashLine *line, Error *error);

// Unless `ok`, it only closes the file, leaves `error` alone, and is false.
bool hash_list_close(HashList *list, bool ok, Sha256Text *combined, Error *error);
