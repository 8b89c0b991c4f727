// Turns RGB frames into an H.264 MP4 that browsers play, through the ffmpeg program.
#pragma once

#include <sys/types.h>

#include "common/base/array.h"
#include "common/base/error.h"

typedef struct Ffmpeg {
    const char *path;
    pid_t pid;
    int frames;      // the pipe to it
    int stderr_file; // a file in memory, with what it has printed
    bool has_hung_up;
} Ffmpeg;

// Fails, saying how to install it, if ffmpeg is not on the PATH.
bool ffmpeg_check(Error *error);

// Both sides are even. It borrows `path`, and calls interrupt_catch. If it succeeds, end with
// ffmpeg_finish.
bool ffmpeg_start(Ffmpeg *ffmpeg, int width, int height, const char *path, Error *error);

// One frame of 1/30 s, with 3 bytes a pixel. If it fails, ffmpeg_finish finds out why.
bool ffmpeg_write(Ffmpeg *ffmpeg, Span frame, Error *error);

// If `ok`, waits until the file is whole. Otherwise stops the program, and is false.
bool ffmpeg_finish(Ffmpeg *ffmpeg, bool ok, Error *error);

// Whether the file is a finished video that this module made.
bool ffmpeg_made_file(const char *path);
