// The syntax that OBJ and MTL files share: statements, each a keyword and some words, with comments
// and continued lines between them.
#pragma once

#include "common/asset/folder.h"
#include "common/base/text_file.h"

#define WAVEFRONT_FILE_MAX_BYTES ((size_t)256 * 1024 * 1024)

typedef struct Wavefront {
    const char *path; // borrowed
    int32_t line;     // where the statement begins
    const char *keyword;
    char *rest; // of the statement, with no space before it

    TextFile file;
    Bytes statement;
} Wavefront;

// Close it only if this succeeds.
bool wavefront_open(Wavefront *reader, Folder *folder, const char *path, Error *error);
void wavefront_close(Wavefront *reader);

// Returns false at the end, with `error->kind` at ERROR_NONE unless the file could not be read.
bool wavefront_next(Wavefront *reader, Error *error);
// Takes no notice of case.
bool wavefront_is(const Wavefront *reader, const char *keyword);

// These take from the statement, and what they give lasts until the next one.

// Returns NULL if no word is left.
char *wavefront_word(Wavefront *reader);
// Takes nothing unless the next word is a finite number.
bool wavefront_number(Wavefront *reader, double *value);
// All that is left, which may have spaces in it.
char *wavefront_name(Wavefront *reader);

// Puts the file and line before the message, and is false.
__attribute__((format(printf, 3, 4))) bool wavefront_error(const Wavefront *reader, Error *error,
                                                           const char *format, ...);
