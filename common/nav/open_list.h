// The A* open list: a priority queue of untried moves, with the lowest estimate first.
// Characters' routes depend on how it breaks ties, so a change to that needs a sim_version rule.
#pragma once

#include "common/base/array.h"

typedef struct OpenNode {
    float estimate_cm; // of the whole route
    int32_t index;     // of the search node
    uint8_t kind, direction;
} OpenNode;

// A binary heap.
typedef Array(OpenNode) OpenList;

void open_list_push(OpenList *open_list, OpenNode node);
// There must be one.
OpenNode open_list_pop(OpenList *open_list);
