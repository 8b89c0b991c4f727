// The tokenizer for OBJ and MTL files: statements, each a keyword and some words, with comments
// and continued lines between them.
#pragma once

#include "common/asset/confined_dir.h"
#include "common/base/line_reader.h"

#define OBJ_LEXER_FILE_MAX_BYTES ((size_t)256 * 1024 * 1024)
// A colour with a larger channel counts up to 255, and not to 1.
#define COLOR_BYTES_ABOVE 2.0

typedef struct ObjLexer {
    const char *path; // borrowed
    int32_t line;     // where the statement begins
    const char *keyword;
    char *rest;           // of the statement, with no space before it
    bool is_from_blender; // a comment before the first statement says so

    LineReader file;
    Bytes statement;
} ObjLexer;

// Close it only if this succeeds.
bool obj_lexer_open(ObjLexer *reader, ConfinedDir *folder, const char *path, Error *error);
void obj_lexer_close(ObjLexer *reader);

// Returns false at the end, with `error->kind` at ERROR_NONE unless the file could not be read.
bool obj_lexer_next(ObjLexer *reader, Error *error);
// Takes no notice of case.
bool obj_lexer_is(const ObjLexer *reader, const char *keyword);

// These take from the statement, and what they give lasts until the next one.

// Returns NULL if no word is left.
char *obj_lexer_word(ObjLexer *reader);
// Takes nothing unless the next word is a finite number.
bool obj_lexer_number(ObjLexer *reader, double *value);
// Takes up to three, and returns how many.
int obj_lexer_numbers(ObjLexer *reader, double numbers[3]);
// All that is left, which may have spaces in it.
char *obj_lexer_name(ObjLexer *reader);

// A warning about this statement, unless one of its kind has been given. Each kind is a bit of
// `given`.
__attribute__((format(printf, 5, 6))) void obj_lexer_warn_once(const ObjLexer *reader,
                                                               ImportNotes *notes, uint32_t *given,
                                                               int kind, const char *format, ...);
// Puts the file and line before the message, and is false.
__attribute__((format(printf, 3, 4))) bool obj_lexer_error(const ObjLexer *reader, Error *error,
                                                           const char *format, ...);
