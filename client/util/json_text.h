// Appends JSON as text, for files with millions of lines, where building a tree for each is too
// slow.
#pragma once

#include <jansson.h>

#include "common/base/array.h"

// The text must be UTF-8.
void json_text_string(Bytes *out, const char *text);

// Returns the word, for use with bytes_format.
const char *json_text_flag(bool flag);

// Finite numbers, which read back as floats with the same bits. The second has no brackets.
void json_text_number(Bytes *out, double value);
void json_text_numbers(Bytes *out, const double *values, size_t count);

// An object or a list, on one line.
void json_text_value(Bytes *out, const json_t *value);

// A whole document, indented, with a final newline.
void json_text_document(Bytes *out, const json_t *document);
