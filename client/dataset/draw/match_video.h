// A match as an MP4: every player's view in a grid, on one clock, above the latest kills.
#pragma once

#include "client/dataset/read/source.h"

typedef struct MatchVideo {
    Array(Episode) players;
    size_t longest; // the one that ends last, which alone keeps the match's rows
    int32_t first_world_frame, frame_count;
    int columns, view_width, view_height;
    int width, height, scale; // of the video in pixels, and of its text
} MatchVideo;

// The video starts zeroed, and must be freed in any case. It takes over each episode of one match,
// which has passed check_rows and is not foreign.
void match_video_add_player(MatchVideo *video, Episode *episode);

// Call it after the last player. `size` is that of each view, and zero means the default.
bool match_video_lay_out(MatchVideo *video, CaptureSettings size, Error *error);
void match_video_free(MatchVideo *video);

// As video_write.
bool match_video_write(const MatchVideo *video, const char *path, Error *error);
