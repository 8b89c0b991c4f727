// A frame as the numbers that a policy sees and gives.
#pragma once

#include <jansson.h>

#include "common/store/rows.h"

// Each appends a JSON list, of 12 floats and of 6.
void features_put_state(Bytes *out, const FrameRow *frame);
void features_put_action(Bytes *out, const FrameRow *frame);

// Adds `state_features` and `action_features`, which name those floats.
void features_add_names(json_t *dataset);
