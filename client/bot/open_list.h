// The moves that a search has yet to try, with the most promising first.
#pragma once

#include "common/base/array.h"

typedef struct OpenNode {
    float estimate_cm; // of the whole way
    int32_t place;
    uint8_t kind, way;
} OpenNode;

// A binary heap.
typedef Array(OpenNode) OpenList;

void open_list_push(OpenList *open_list, OpenNode lead);
// There must be one.
OpenNode open_list_pop(OpenList *open_list);
