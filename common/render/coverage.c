#include "common/render/coverage.h"

#include "common/base/memory.h"

// The columns depend on the edge alone, not on which triangle asks. So where one triangle stops,
// its neighbour starts, whatever the rounding.
typedef struct Edge {
    double x, slope;
    int low, high;
} Edge;

static inline Edge edge_between(const ScreenPoint *upper, const ScreenPoint *lower)
{
    double slope = (lower->x - upper->x) / (lower->y - upper->y);
    return (Edge){upper->x + (upper->row + 0.5 - upper->y) * slope, slope,
                  MIN(upper->column, lower->column), MAX(upper->column, lower->column)};
}

static inline int edge_next_column(Edge *edge)
{
    int column = first_centre_past(edge->x, edge->low, edge->high);
    edge->x += edge->slope;
    return column;
}

static void trace_edge(const ScreenPoint *upper, const ScreenPoint *lower, int *columns)
{
    if (upper->column == lower->column) { // often an edge beside the image
        for (int y = upper->row, end = lower->row, column = upper->column; y < end; y++)
            columns[y] = column;
        return;
    }
    Edge edge = edge_between(upper, lower);
    for (int y = upper->row, end = lower->row; y < end; y++)
        columns[y] = edge_next_column(&edge);
}

// Clockwise edges run down the right side and up the left.
bool coverage_trace(const ScreenPoint *points, int count, Coverage *coverage)
{
    coverage->top = coverage->bottom = points[0].row;
    coverage->nearest_cm = coverage->farthest_cm = points[0].depth_cm;
    const ScreenPoint *from = &points[count - 1];
    for (const ScreenPoint *to = points; to < points + count; from = to++) {
        if (from->row < to->row)
            trace_edge(from, to, coverage->right);
        else if (from->row > to->row)
            trace_edge(to, from, coverage->left);
        coverage->top = MIN(coverage->top, to->row);
        coverage->bottom = MAX(coverage->bottom, to->row);
        coverage->nearest_cm = lesser(coverage->nearest_cm, to->depth_cm);
        coverage->farthest_cm = greater(coverage->farthest_cm, to->depth_cm);
    }
    while (coverage->top < coverage->bottom &&
           coverage->left[coverage->top] >= coverage->right[coverage->top])
        coverage->top++;
    return coverage->top < coverage->bottom;
}

// Corners and edges are picked by index, because branches would be mispredicted.
bool coverage_trace_triangle(const ScreenPoint *a, const ScreenPoint *b, const ScreenPoint *c,
                             Coverage *coverage)
{
    int a_below_b = a->row > b->row, a_below_c = a->row > c->row, b_below_c = b->row > c->row;
    const ScreenPoint *sorted[3];
    sorted[a_below_b + a_below_c] = a;
    sorted[1 - a_below_b + b_below_c] = b;
    sorted[2 - a_below_c - b_below_c] = c;
    int top = sorted[0]->row, middle = sorted[1]->row, bottom = sorted[2]->row;

    Edge tall = edge_between(sorted[0], sorted[2]);
    Edge others[2] = {edge_between(sorted[0], sorted[1]), edge_between(sorted[1], sorted[2])};
    int pixel_count = 0;
    for (int y = top; y < bottom; y++) {
        int one = edge_next_column(&tall), other = edge_next_column(&others[y >= middle]);
        coverage->left[y] = MIN(one, other);
        coverage->right[y] = MAX(one, other);
        pixel_count += abs(one - other);
    }
    coverage->top = top;
    coverage->bottom = bottom;
    coverage->nearest_cm = lesser(lesser(a->depth_cm, b->depth_cm), c->depth_cm);
    coverage->farthest_cm = greater(greater(a->depth_cm, b->depth_cm), c->depth_cm);
    return pixel_count > 0;
}
