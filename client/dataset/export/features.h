// What the lines of the index and the samples of a shard share, above all a frame as the numbers
// that a policy sees and gives.
#pragma once

#include <jansson.h>

#include "client/dataset/export/split.h"
#include "common/store/rows.h"

// Each appends a JSON list, of 12 floats and of 6.
void features_put_state(Bytes *out, const FrameRow *frame);
void features_put_action(Bytes *out, const FrameRow *frame);

// Each appends keys of an object, with no comma before or after: those that name the episode, and
// `done` with `end_reason`.
void features_put_identity(Bytes *out, const EpisodeRow *row, Split split);
void features_put_ending(Bytes *out, const EpisodeRow *row, const FrameRow *outcome);

// Adds `state_features` and `action_features`, which name those floats.
void features_add_names(json_t *dataset);
