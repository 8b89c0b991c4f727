// The moves that a search has yet to try, with the most promising first.
#pragma once

#include "common/base/array.h"

typedef struct Lead {
    float estimate_cm; // of the whole way
    int32_t place;
    uint8_t kind, way;
} Lead;

// A binary heap.
typedef Array(Lead) Frontier;

void frontier_push(Frontier *frontier, Lead lead);
// There must be one.
Lead frontier_pop(Frontier *frontier);
