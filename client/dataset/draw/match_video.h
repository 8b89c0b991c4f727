// A match as an MP4: every player's view in a grid, on one clock, above the latest kills.
#pragma once

#include "client/dataset/draw/frame_choice.h"
#include "client/dataset/read/source.h"

typedef struct MatchPlayer {
    LoadedEpisode loaded;
    bool starts_with_health;
} MatchPlayer;

typedef struct MatchVideo {
    Array(MatchPlayer) players;
    const Episode *longest; // the one that ends last, and so has all of the match's rows
    FrameRange all, range;  // world frames: of the players together, and of the video
    int columns, view_width, view_height;
    int width, height, scale; // of the video in pixels, and of its text
} MatchVideo;

// Reads the source's episodes, which are one match's, and resolves the chosen world frames. The
// video starts zeroed, and must be freed in any case, before the source is closed.
bool match_video_load(MatchVideo *video, const Source *source, const FrameChoice *frames,
                      Error *error);

// The part of the video's range in which a player is there, as frames of its episode.
FrameRange match_video_frames_shown(const MatchVideo *video, const EpisodeRow *row);

// Those frames have passed their checks. `size` is that of each view, and zero means the default.
bool match_video_lay_out(MatchVideo *video, CaptureSettings size, Error *error);
void match_video_free(MatchVideo *video);

// As video_write.
bool match_video_write(const MatchVideo *video, const char *path, Error *error);
