// An episode's pictures for the viewer, as PNG files in base64.
#pragma once

#include "client/dataset/read/source.h"

// A list of `frame`, `drawn`, `rgb` and `depth` that covers the first `frame_count` frames evenly,
// with as many pictures as fit in `max_bytes`. A depth picture is 8-bit, because a canvas has no
// more: 0 is no surface, and 1 to 255 span the range of depth.
// The episode has passed check_rows. Fails as frame_images_run does.
json_t *viewer_images_json(const LoadedEpisode *loaded, int32_t frame_count, size_t max_bytes,
                           Error *error);
