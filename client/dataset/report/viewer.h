// What the viewer shows of one episode, but for pictures: its inputs, states, events and course.
#pragma once

#include "client/dataset/read/source.h"

typedef struct ClipRequest {
    FrameRange frames; // only their rows are read and checked; it may reach past the episode's end
    size_t events_max; // the clip ends before the first frame whose events would not all fit
    bool anonymous;    // then it has no text that could name a file
} ClipRequest;

// Both return NULL if not even one frame fits, or if the rows are invalid or cannot be read.

json_t *viewer_data_json(LoadedEpisode *loaded, ClipRequest request, Error *error);

// Only the clip's `events` and `jumps`, and the `end_frame` before which it stops.
json_t *viewer_events_json(LoadedEpisode *loaded, ClipRequest request, Error *error);
