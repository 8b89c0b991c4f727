// Reads a text file a line at a time, in any encoding that text_decode takes, and with LF, CRLF or
// CR.
#pragma once

#include "common/base/error.h"
#include "common/base/sha256.h"
#include "common/base/text_encoding.h"

#define TEXT_LINE_MAX_BYTES (1024 * 1024)

// What the file would take as UTF-8 with LF, and with no mark or blank line.
typedef struct PlainSize {
    int64_t bytes, lines; // a last line with no ending is not counted
} PlainSize;

typedef struct LineReader {
    int32_t line_number; // of the latest line, from 1
    Sha256 digest;       // of the bytes so far, as they are on disk
    PlainSize plain;

    int descriptor;
    bool has_ended;
    TextEncoding encoding;
    Bytes raw, text;
    size_t taken; // of `text`
} LineReader;

// Takes over the descriptor.
LineReader line_reader_from(int descriptor);
void line_reader_close(LineReader *file);

// Gives the next line that is not blank, in UTF-8 and without its ending, until the next call.
// Returns false at the end, with `error->kind` at ERROR_NONE unless that line could not be read.
bool line_reader_next_line(LineReader *file, Span *line, Error *error);
