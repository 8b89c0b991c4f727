// An episode as the text of its folder's manifest and trajectory.
#pragma once

#include <jansson.h>

#include "common/store/episode.h"

// The episode is one of ours, and has passed check_rows.

// Every key, with `complete` false and nothing counted yet.
json_t *unreal_json_manifest(const Episode *episode);

// Appends one line. Frames come in order, and *next_event starts at 0.
void unreal_json_row(Bytes *out, const Episode *episode, int32_t sim_frame, size_t *next_event);
