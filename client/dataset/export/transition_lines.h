// The text of the training index, a piece of an episode at a time.
#pragma once

#include "client/dataset/export/export_plan.h"

#define TRANSITIONS_SCHEMA_VERSION 1

// The most lines in a piece. They take about 2 MB, and an ordinary episode fits in one.
#define PIECE_LINES 2048

typedef enum IndexFile {
    INDEX_TRANSITIONS,
    INDEX_SENSOR_POLICY, // the lines whose first frame has images, and led to a decision
    INDEX_FILE_COUNT,
} IndexFile;

// A zeroed one is empty.
typedef struct TransitionLines {
    Bytes text[INDEX_FILE_COUNT];
    int64_t counts[INDEX_FILE_COUNT];
} TransitionLines;

size_t transition_lines_piece_count(const PlanEntry *entry);

// Replaces the lines with that piece of an episode, which is valid and complete.
void transition_lines_format(TransitionLines *lines, const Episode *episode, const PlanEntry *entry,
                             size_t piece);
void transition_lines_free(TransitionLines *lines);
