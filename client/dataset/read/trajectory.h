// Reads a trajectory.jsonl: one JSON object a line, one line a frame.
#pragma once

#include "client/dataset/read/json_fields.h"
#include "common/base/line_reader.h"
#include "common/model/rows.h"
#include "common/store/task_rows.h"

#define TRAJECTORY_INPUTS_MAX 108000 // an hour
// A line has all of its frame's events, and a script may emit a burst of over 1 MiB.
#define TRAJECTORY_LINE_MAX_BYTES (2 * 1024 * 1024)

// What the manifest says about the rows.
typedef struct TrajectoryFormat {
    int schema_version;
    bool is_ours; // to another writer, "buttons_down" and "instruction" are unknown keys
    ButtonSet buttons;
    ObservationSet observations;
} TrajectoryFormat;

// The caller sets the first four members.
typedef struct TrajectoryReader {
    LineReader file;
    TrajectoryFormat format;
    JsonFields fields; // where findings go, and whether a value has been unreadable
    int32_t row_index;

    uint64_t lines_hash; // each line extends it
    RowBatch *rows;
    bool done; // by the latest row
    EndReason end_reason;
    TaskRowWriter task_rows;
} TrajectoryReader;

// Takes over the descriptor.
LineReader trajectory_lines_from(int descriptor);

// Appends the next line's frame, events and capture, and adds a finding for each rule that it
// breaks by itself. Returns false at the end, with `error->kind` at ERROR_NONE unless the line is
// no JSON object.
bool trajectory_read_row(TrajectoryReader *reader, RowBatch *rows, Error *error);

// After the last row.
void trajectory_check_end(const TrajectoryReader *reader, EndReason expected);

// Appends only each row's sim_frame and action, and its state_hash if it has one. `buttons` starts
// empty, and gains the names in the order that they come. The caller frees `frames` in any case. An
// error names the file and the line.
bool trajectory_read_inputs(const char *path, FrameRows *frames, ButtonSet *buttons, Error *error);
