#include "common/nav/open_list.h"

// Moves the hole up until the node belongs in it.
static void sift_up(OpenNode *nodes, size_t hole, OpenNode node)
{
    for (; hole > 0 && node.estimate_cm < nodes[(hole - 1) / 2].estimate_cm; hole = (hole - 1) / 2)
        nodes[hole] = nodes[(hole - 1) / 2];
    nodes[hole] = node;
}

void open_list_push(OpenList *open_list, OpenNode node)
{
    array_reserve(open_list, 1);
    sift_up(open_list->items, open_list->count++, node);
}

// Bottom-up deletion: the last node mostly belongs at the bottom, so the hole sinks all the way
// first.
OpenNode open_list_pop(OpenList *open_list)
{
    OpenNode *nodes = open_list->items, first = nodes[0];
    size_t count = --open_list->count, hole = 0;
    for (size_t child = 1; child < count; hole = child, child = 2 * hole + 1) {
        child += nodes[child + 1].estimate_cm < nodes[child].estimate_cm && child + 1 < count;
        nodes[hole] = nodes[child];
    }
    sift_up(nodes, hole, nodes[count]);
    return first;
}
