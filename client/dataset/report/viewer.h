// All that the report's viewer shows of one episode: its inputs, states, events, course and
// pictures.
#pragma once

#include "client/dataset/read/source.h"

// The episode has passed check_rows. Of a long one, the clip is the start. If there can be no
// pictures, `no_pictures` says why. An anonymous clip has no text that could name a file.
// Returns NULL if not even one frame fits.
json_t *viewer_data_json(const LoadedEpisode *loaded, size_t picture_bytes_max, bool anonymous);
