// A pawn's observations and instruction as rows.
//
// They are EventRows with no event's name, after the frame's real events. So whatever stores,
// shares, copies, deletes or compares events does the same to them. `target_id` is an observation's
// name or "instruction", and `data` is a JSON list of numbers or the instruction's text.
//
// A value has a row when it changes. It is also repeated in the first frame of each later chunk, so
// that a chunk can be read alone. Frame 0 has the values of the starting state instead, with the
// prefix "start.", and among them the health, which is otherwise a column of `frames`, and
// the snapshot of start_snapshot.h, unless the world is solo and has not changed since it was
// built.
#pragma once

#include "common/model/rows.h"

#define TASK_ROW_INSTRUCTION "instruction"
#define TASK_ROW_HEALTH "health"
#define TASK_ROW_SNAPSHOT "world.snapshot" // no observation can have this name
#define TASK_ROW_START_PREFIX "start."

static inline bool event_is_task_row(const EventRow *row)
{
    return row->event[0] == '\0';
}

// Writing

typedef struct TaskRowWriter {
    TaskValues values; // of the latest frame, or of the starting state
    int32_t start_health;
    char *start_snapshot; // owned until its row is added; NULL for none
    bool has_start;       // an episode that was not recorded here has no starting state
} TaskRowWriter;

// Appends the rows of a frame whose events have been added. Frames come in order.
void task_rows_add(TaskRowWriter *writer, const ObservationSet *set, const TaskValues *values,
                   int32_t sim_frame, RowBatch *rows);

// Reading

// The `data` of each value's latest row, borrowed from the chunk.
typedef struct TaskTexts {
    const char *instruction;                    // "" if there is none
    const char *observations[OBSERVATIONS_MAX]; // NULL if there is no row, which is damage
    int32_t start_health;                       // only for frame -1
    const char *start_snapshot;                 // likewise; NULL if there is none
} TaskTexts;

// The values after a frame of the chunk. The first chunk also has frame -1, the starting state.
TaskTexts task_rows_find(const RowBatch *chunk, const ObservationSet *set, int32_t sim_frame);

// Returns false unless the text is such a list as task_rows_add writes for the observation.
bool task_row_parse_numbers(const char *text, const ObservationDef *observation, float *numbers);
// Whether a task row names something that the episode has, and holds a possible value of it.
bool task_row_is_valid(const EventRow *row, const ObservationSet *set);
