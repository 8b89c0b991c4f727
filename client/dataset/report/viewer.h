// What the report's viewer shows of one episode, but for pictures: its inputs, states, events and
// course.
#pragma once

#include "client/dataset/read/source.h"

// Of a long episode, the clip is the start, and only that part's rows are read and checked. An
// anonymous clip has no text that could name a file. Returns NULL if not even one frame fits, or if
// the rows are invalid or cannot be read.
json_t *viewer_data_json(LoadedEpisode *loaded, bool anonymous);
