// Atomic output of a file or a folder. It is written under a hidden name beside its destination,
// synced, and renamed at the end. What a killed run leaves there, the next one removes.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

// In each output folder: the command that wrote it, and the files that it wrote.
#define OUTPUT_MARKER ".simtrace-output"

typedef struct Output {
    const char *shown;                    // the path as the user gave it
    const char *kind;                     // NULL for a file
    bool (*is_implied)(const char *name); // may be NULL
    Path place;                           // absolute, with links resolved
    Path draft;                           // where to write meanwhile
    Path existing_ancestor;               // the nearest parent that was already there
    int lock;
} Output;

// Both create missing parents, call interrupt_catch, and borrow their strings. They refuse the
// places that output_path_check.h does. If they succeed, end with output_finish.

// Makes `draft` an empty folder. It fails, with ERROR_INPUT, if something is at `path` other than
// an empty folder, or one that an Output of this kind wrote and that holds no other file.
bool output_open_folder(Output *output, const char *path, const char *kind, Error *error);

// The same, for millions of files. Those whose names `is_implied` accepts count as this kind's,
// and the marker does not list them.
bool output_open_large_folder(Output *output, const char *path, const char *kind,
                              bool (*is_implied)(const char *name), Error *error);

// The caller creates the file `draft`, which has the same extension. It fails, with ERROR_INPUT, if
// `path` exists and is not a regular file, or is one that `may_replace` does not accept.
bool output_open_file(Output *output, const char *path, bool (*may_replace)(const char *path),
                      Error *error);

// Writes one file of a folder, creating the folders in its name. Any thread may call it.
bool output_write(const Output *output, const char *name, Span bytes, Error *error);

// Reports errno as a failure to write the output, and is false.
bool output_failed(const Output *output, Error *error);

// If `ok`, puts the draft in place. Otherwise removes it and the parents that were made for it,
// leaves `error` alone, and is false.
bool output_finish(Output *output, bool ok, Error *error);
