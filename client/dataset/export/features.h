// What the lines of the index and the samples of a shard share, above all a frame as the numbers
// that a policy sees and gives.
#pragma once

#include <jansson.h>

#include "client/dataset/split/split.h"
#include "common/model/rows.h"
#include "common/store/task_rows.h"

#define STATE_FEATURES 12

void features_of_state(const FrameRow *frame, double values[STATE_FEATURES]);

// Each appends those as a JSON list.
void features_put_state(Bytes *out, const FrameRow *frame);
// `number_of` is frame_action_number or frame_applied_number.
void features_put_action(Bytes *out, const ButtonSet *buttons, const FrameRow *frame,
                         double (*number_of)(const FrameRow *, int));

// Each appends keys of an object, with no comma before or after: those that name the episode, and
// `done` with `end_reason` and `is_success`.
void features_put_identity(Bytes *out, const EpisodeRow *row, Split split);
void features_put_ending(Bytes *out, const EpisodeRow *row, const FrameRow *outcome);

// Appends a comma, the key, and an object with a list for each observation, unless there are none.
// The rows have been checked.
void features_put_observations(Bytes *out, const char *key, const ObservationSet *set,
                               const TaskTexts *texts);
// Appends `instruction` and `observations`, each after a comma.
void features_put_task(Bytes *out, const ObservationSet *set, const TaskTexts *texts);

// Adds `state_features` and `action_features`, which name those floats.
void features_add_names(json_t *dataset, const ButtonSet *buttons);
