#include "client/dataset/read/line_numbers.h"

#include "common/model/rows.h"

// Returns whether the run can take the row.
static bool extend(LineRun *run, int32_t row, int32_t line)
{
    if (row == run->first_row + 1)
        run->step = line - run->first_line;
    return line == run->first_line + (int64_t)(row - run->first_row) * run->step;
}

void line_numbers_add(LineNumbers *lines, int32_t line)
{
    int32_t row = lines->row_count++;
    if (lines->runs.count == 0 || !extend(&lines->runs.items[lines->runs.count - 1], row, line))
        array_push(&lines->runs, (LineRun){row, line, 1});
}

int32_t line_numbers_find(const LineNumbers *lines, int32_t row)
{
    if (row < 0 || row >= lines->row_count)
        return 0;
    const LineRun *run = &lines->runs.items[ROWS_LOWER_BOUND(&lines->runs, row + 1) - 1];
    return run->first_line + (row - run->first_row) * run->step;
}
