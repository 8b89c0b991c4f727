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

// Where a line starts.
typedef struct LinePosition {
    int64_t offset; // in the file
    int32_t lines_before;
    TextEncoding encoding;
} LinePosition;

typedef struct LineReader {
    size_t line_max_bytes; // TEXT_LINE_MAX_BYTES, unless the caller changes it
    int32_t line_number;   // of the latest line, from 1
    Sha256 digest;         // of the bytes so far, as they are on disk
    PlainSize plain;

    int descriptor;
    int64_t offset; // of the next byte to read
    bool has_ended;
    TextEncoding encoding;
    Bytes raw, text;
    size_t taken; // of `text`
} LineReader;

// Takes over the descriptor.
LineReader line_reader_from(int descriptor);
void line_reader_close(LineReader *file);

// Where the next line starts.
LinePosition line_reader_tell(const LineReader *file);
// Moves a reader that has read nothing yet. Its digest and plain size are then of no use.
bool line_reader_seek(LineReader *file, LinePosition position, Error *error);

// Gives the next line that is not blank, in UTF-8 and without its ending, until the next call.
// Returns false at the end, with `error->kind` at ERROR_NONE unless that line could not be read.
bool line_reader_next_line(LineReader *file, Span *line, Error *error);
