// Reads a trajectory.jsonl: one JSON object a line, one line a frame.
#pragma once

#include "client/dataset/read/loaded_episode.h"

#define TRAJECTORY_INPUTS_MAX 108000 // an hour

// Reads an episode folder's, into the loaded episode's frames, events and captures, after its
// manifest. Adds a finding for each rule that a line breaks by itself. Returns false if a value is
// unreadable.
bool trajectory_read(LoadedEpisode *loaded, int schema_version);

// Appends only each row's sim_frame and action, and its state_hash if it has one. `buttons` starts
// empty, and gains the names in the order that they come. The caller frees `frames` in any case. An
// error names the file and the line.
bool trajectory_read_inputs(const char *path, FrameRows *frames, ButtonSet *buttons, Error *error);
