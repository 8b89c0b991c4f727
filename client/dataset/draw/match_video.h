// A match as an MP4: every player's view in a grid, on one clock, above the latest kills.
#pragma once

#include "client/dataset/read/source.h"

typedef struct MatchVideo {
    Array(Episode) players;
    size_t longest; // the one that ends last, which alone keeps the match's rows
    int32_t first_world_frame, frame_count;
    int columns, view_width, view_height;
    int width, height, scale; // of the video in pixels, and of its lettering
} MatchVideo;

// Reads the source's chosen episodes, which are of one match. `size` is that of each view, and zero
// means the default. The film starts zeroed. Free it in any case.
bool match_film_load(MatchVideo *film, const Source *source, CaptureSettings size, Error *error);
void match_film_free(MatchVideo *film);

// As video_write.
bool match_film_write(const MatchVideo *film, const char *path, Error *error);
