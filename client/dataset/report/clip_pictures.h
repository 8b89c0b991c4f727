// The pictures of one episode in the offline report, within a budget of bytes.
#pragma once

#include <jansson.h>

#include "client/dataset/read/source.h"

// Both take an episode whose first `frame_count` frames have passed check_frames.

// Roughly what all its pictures would take without loss. 0 if it can have none.
size_t clip_pictures_estimate_bytes(const LoadedEpisode *loaded, int32_t frame_count);

// A list of `frame`, `drawn`, `lossy`, and `rgb` and `depth` in base64, which covers those frames.
// It takes what they use off `budget_bytes`. To fit, RGB is first a JPEG, which is `lossy`, and
// then pictures are skipped. Depth is an 8-bit PNG, because a canvas has no more: 0 is no surface,
// and 1 to 255 span the range of depth. Returns NULL, saying why, if there can be no pictures.
json_t *clip_pictures_json(const LoadedEpisode *loaded, int32_t frame_count, size_t *budget_bytes,
                           Error *error);

// An image file as the viewer takes it, in base64.
json_t *clip_pictures_file_json(const Bytes *file);
