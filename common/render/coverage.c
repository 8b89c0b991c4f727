#include "common/render/coverage.h"

#include "common/base/memory.h"

// The columns depend on the edge alone, not on which triangle asks. So where one triangle stops,
// its neighbour starts, whatever the rounding.
static void trace_edge(const ScreenPoint *upper, const ScreenPoint *lower, int *columns)
{
    int low = MIN(upper->column, lower->column), high = MAX(upper->column, lower->column);
    if (low == high) { // often an edge beside the image
        for (int y = upper->row, end = lower->row; y < end; y++)
            columns[y] = low;
        return;
    }
    double slope = (lower->x - upper->x) / (lower->y - upper->y);
    double x = upper->x + (upper->row + 0.5 - upper->y) * slope;
    for (int y = upper->row, end = lower->row; y < end; y++) {
        columns[y] = first_centre_past(x, low, high);
        x += slope;
    }
}

// Clockwise edges run down the right side and up the left.
bool coverage_trace(const ScreenPoint *points, int count, Coverage *coverage)
{
    coverage->top = coverage->bottom = points[0].row;
    coverage->nearest = coverage->farthest = points[0].inverse_depth;
    const ScreenPoint *from = &points[count - 1];
    for (const ScreenPoint *to = points; to < points + count; from = to++) {
        if (from->row < to->row)
            trace_edge(from, to, coverage->right);
        else if (from->row > to->row)
            trace_edge(to, from, coverage->left);
        coverage->top = MIN(coverage->top, to->row);
        coverage->bottom = MAX(coverage->bottom, to->row);
        coverage->nearest = greater(coverage->nearest, to->inverse_depth);
        coverage->farthest = lesser(coverage->farthest, to->inverse_depth);
    }
    while (coverage->top < coverage->bottom &&
           coverage->left[coverage->top] >= coverage->right[coverage->top])
        coverage->top++;
    return coverage->top < coverage->bottom;
}
