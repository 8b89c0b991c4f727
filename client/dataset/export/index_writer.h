// The second pass of the training index: streams its two files.
#pragma once

#include "client/dataset/export/export_plan.h"
#include "client/dataset/export/transition_lines.h"
#include "client/util/atomic_output.h"

// By IndexFile.
extern const char *const INDEX_FILE_NAMES[];

typedef struct IndexTotals {
    Sha256Text sha256;
    int64_t lines, lines_by_split[SPLIT_COUNT];
} IndexTotals;

// The roster is settled. With no output it only takes the totals, which start zeroed.
bool index_write(const ExportPlan *plan, const Output *output, IndexTotals totals[INDEX_FILE_COUNT],
                 Error *error);
