#include "client/dataset/read/line_numbers.h"

#include "common/model/rows.h"

void line_numbers_add(LineNumbers *lines, int32_t line)
{
    int32_t row = lines->row_count++;
    LineRun *run = row > 0 ? &lines->runs.items[lines->runs.count - 1] : NULL;
    if (run && row == run->first_row + 1)
        run->step = line - run->first_line;
    else if (!run || line != run->first_line + (int64_t)(row - run->first_row) * run->step)
        array_push(&lines->runs, (LineRun){row, line, 1});
}

int32_t line_numbers_find(const LineNumbers *lines, int32_t row)
{
    if (row < 0 || row >= lines->row_count)
        return 0;
    const LineRun *run = &lines->runs.items[ROWS_LOWER_BOUND(&lines->runs, row + 1) - 1];
    return run->first_line + (row - run->first_row) * run->step;
}
