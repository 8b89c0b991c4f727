// Streaming JSON reader: Jansson parses each value that fits in a sliding window. Its errors give
// the byte offset, and never quote the text, which may be a player's name.
#pragma once

#include <jansson.h>

#include "client/pubg/gzip_reader.h"

// Jansson's tree can be eighty times the size of its text.
#define JSON_STREAM_WINDOW_BYTES 65536

#define JSON_STREAM_END (-1)

typedef struct JsonStream {
    GzipReader *gzip; // borrowed
    Bytes text;       // the caller releases it
    size_t taken;     // of `text`
    int64_t offset;   // of `text` in the whole
    bool has_ended;
} JsonStream;

// Passes over a byte-order mark.
bool json_stream_begin(JsonStream *stream, Error *error);

// Passes over white space. Gives the next byte, or JSON_STREAM_END, without taking it.
bool json_stream_peek(JsonStream *stream, int *next, Error *error);

// Takes the next byte if it is `mark`, and otherwise refuses it as not being what is `expected`.
bool json_stream_expect(JsonStream *stream, char mark, const char *expected, Error *error);

// Takes the next value. If that is larger than the window, it takes nothing and gives NULL.
bool json_stream_take_value(JsonStream *stream, json_t **value, Error *error);

// Takes the string that is next, however long.
bool json_stream_skip_string(JsonStream *stream, Error *error);

// Reports a fault at the next byte, and is false.
bool json_stream_refuse(const JsonStream *stream, const char *fault, Error *error);
