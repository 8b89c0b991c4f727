// Columnar encoding: one field of many rows, delta-coded and split into byte planes so that it
// compresses well. It is lossless. docs/reference/bundles.md has the layout.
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

// Whether column_read would accept what column_put writes.
bool column_is_readable(RowSpan rows, const Field *field);
