// Reads the inputs of a trajectory.jsonl: one JSON object a line, one line a frame.
#pragma once

#include "common/base/error.h"
#include "common/store/rows.h"

#define TRAJECTORY_FRAMES_MAX 108000 // an hour

// Appends each row's sim_frame and action, and its state_hash if it has one. The caller frees
// `frames` in any case. An error names the file and the line.
bool trajectory_read_inputs(const char *path, FrameRows *frames, Error *error);
