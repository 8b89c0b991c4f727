// Which line of a text file each row is on, run-length encoded. A zeroed one is empty.
#pragma once

#include "common/base/array.h"

// Rows at equal steps: 1, or 2 if a blank line follows each.
typedef struct LineRun {
    int32_t first_row, first_line, step;
} LineRun;

typedef struct LineNumbers {
    int32_t row_count;
    Array(LineRun) runs;
} LineNumbers;

void line_numbers_add(LineNumbers *lines, int32_t line);

// Returns 0 if there is no such row.
int32_t line_numbers_find(const LineNumbers *lines, int32_t row);
