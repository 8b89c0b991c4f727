// What the lines of the index and the samples of a shard share, above all a frame as the numbers
// that a policy sees and gives.
#pragma once

#include <jansson.h>

#include "client/dataset/split/split.h"
#include "common/model/rows.h"

#define STATE_FEATURES 12

void features_of_state(const FrameRow *frame, double values[STATE_FEATURES]);

// Each appends those as a JSON list.
void features_put_state(Bytes *out, const FrameRow *frame);
// `number_of` is frame_action_number or frame_applied_number.
void features_put_action(Bytes *out, const ButtonSet *buttons, const FrameRow *frame,
                         double (*number_of)(const FrameRow *, int));

// Each appends keys of an object, with no comma before or after: those that name the episode, and
// `done` with `end_reason`.
void features_put_identity(Bytes *out, const EpisodeRow *row, Split split);
void features_put_ending(Bytes *out, const EpisodeRow *row, const FrameRow *outcome);

// Adds `state_features` and `action_features`, which name those floats.
void features_add_names(json_t *dataset, const ButtonSet *buttons);
