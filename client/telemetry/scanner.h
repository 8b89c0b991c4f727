// A window that slides over JSON text of any length, and hands what fits in it to Jansson.
// Its errors give the byte offset, and never quote the text, which may be a player's name.
#pragma once

#include <jansson.h>

#include "client/telemetry/unpacker.h"

// Jansson's tree can be eighty times the size of its text.
#define SCANNER_WINDOW_BYTES 65536

#define SCANNER_END (-1)

typedef struct Scanner {
    Unpacker *unpacker; // borrowed
    Bytes text;         // the caller releases it
    size_t taken;       // of `text`
    int64_t offset;     // of `text` in the whole
    bool has_ended;
} Scanner;

// Passes over a byte-order mark.
bool scanner_begin(Scanner *scanner, Error *error);

// Passes over white space. Gives the next byte, or SCANNER_END, without taking it.
bool scanner_peek(Scanner *scanner, int *next, Error *error);

// Takes the next byte if it is `mark`, and otherwise refuses it as not being what is `expected`.
bool scanner_expect(Scanner *scanner, char mark, const char *expected, Error *error);

// Takes the next value. If that is larger than the window, it takes nothing and gives NULL.
bool scanner_take_value(Scanner *scanner, json_t **value, Error *error);

// Takes the string that is next, however long.
bool scanner_skip_string(Scanner *scanner, Error *error);

// Reports a fault at the next byte, and is false.
bool scanner_refuse(const Scanner *scanner, const char *fault, Error *error);
