// One field of many rows as one run of bytes, laid out so that it compresses well. Every bit
// survives. docs/bundles.md has the layout.
#pragma once

#include "common/base/field.h"

// The items of an Array, whatever their type.
typedef struct RowSpan {
    void *items;
    size_t count, row_size;
} RowSpan;

#define ROW_SPAN(array) ((RowSpan){(array).items, (array).count, sizeof *(array).items})

// Appends the column, or nothing if it is a number that is zero in every row.
void column_put(Bytes *out, RowSpan rows, const Field *field);

// Sets the field in each of the rows, which start zeroed, from bytes that may come from anyone. The
// rows own their strings, also if it fails.
bool column_read(Span column, RowSpan rows, const Field *field);

// Whether column_read accepts this text for a field of text.
bool column_accepts_text(const Field *field, const char *text);

// The text of a field in one row, or NULL if the field is a number.
const char *column_text(const void *row, const Field *field);
