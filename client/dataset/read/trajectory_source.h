// The RowSource of an episode folder's trajectory.jsonl.
#pragma once

#include "client/dataset/read/loaded_episode.h"

// Call it after manifest_read. One pass over the file hashes it, notes where each chunk starts, and
// adds a finding for each rule that a line breaks by itself. Then the episode has its source, and
// its row has `filled_frames` and `image_bytes`. Returns false if a value is unreadable.
//
// A chunk is a run of the file's rows whatever their `sim_frame`, so that validation sees the order
// that they are in. Reading one fails if its lines have changed since.
bool trajectory_source_open(LoadedEpisode *loaded, int schema_version);
