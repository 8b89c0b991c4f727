// An episode as an MP4 of RGB, depth, inputs and events, made by the ffmpeg program.
#pragma once

#include "client/dataset/read/source.h"

// Of each of the two pictures. A video more than 4096 wide does not play everywhere.
#define VIDEO_PICTURE_SIDE_MAX 2048

// In pixels. The two pictures are side by side, above a panel.
typedef struct VideoLayout {
    int width, height;
    int picture_width, picture_height;
    int scale; // of the text
} VideoLayout;

// `size` is that of each picture, and zero means the default.
VideoLayout video_layout(CaptureSettings size);

// Fails, saying how to install it, if ffmpeg is not on the PATH.
bool video_check_ffmpeg(Error *error);

// The rows of the range have been checked. A size of zero means the default. The video holds no
// path, tag or player's name. Creates or replaces the file, so give it an Output's draft.
bool video_write(const LoadedEpisode *loaded, FrameRange range, CaptureSettings size,
                 const char *path, Error *error);
