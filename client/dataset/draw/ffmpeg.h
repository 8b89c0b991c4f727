// Turns frames into a video, through the ffmpeg program.
#pragma once

#include <sys/types.h>

#include "common/base/array.h"
#include "common/base/error.h"

typedef enum VideoCodec {
    VIDEO_H264_FOR_VIEWING,  // RGB, to an MP4 that browsers play. Both sides are even.
    VIDEO_H264_FOR_TRAINING, // the same, with the same bytes on any number of cores
    VIDEO_LOSSLESS_8,        // one channel of 8 bits, to FFV1 in Matroska
    VIDEO_LOSSLESS_16,
} VideoCodec;

typedef struct VideoEncoding {
    VideoCodec codec;
    int width, height;
    int every; // a frame lasts this many thirtieths of a second
    int crf;   // H.264's quality: lower is better
} VideoEncoding;

#define VIDEO_FOR_VIEWING(width, height) \
    ((VideoEncoding){VIDEO_H264_FOR_VIEWING, width, height, 1, 20})

typedef struct Ffmpeg {
    const char *path;
    VideoCodec codec;
    pid_t pid;
    int frames;      // the pipe to it
    int stderr_file; // a file in memory, with what it has printed
    bool has_hung_up;
} Ffmpeg;

// Fails, saying how to install it, if ffmpeg is not on the PATH.
bool ffmpeg_check(Error *error);

// It borrows `path`, and calls interrupt_catch. If it succeeds, end with ffmpeg_finish.
bool ffmpeg_start(Ffmpeg *ffmpeg, VideoEncoding encoding, const char *path, Error *error);

// If it fails, ffmpeg_finish finds out why.
bool ffmpeg_write(Ffmpeg *ffmpeg, Span frame, Error *error);

// If `ok`, waits until the file is whole. Otherwise stops the program, and is false.
bool ffmpeg_finish(Ffmpeg *ffmpeg, bool ok, Error *error);

// Whether the file is a finished MP4 that this module made.
bool ffmpeg_made_file(const char *path);
