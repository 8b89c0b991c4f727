// The one episode that a command works on, named by its first two arguments: SOURCE EPISODE.
#pragma once

#include "client/cli/command.h"
#include "client/dataset/draw/frame_choice.h"
#include "client/dataset/read/source.h"

// Sets the `text` of a FrameChoice.
#define FRAMES_OPTION(choice, help)                           \
    {                                                         \
        "--frames", "FIRST:END", help, .text = &(choice).text \
    }
#define FRAMES_HELP "only from frame FIRST to just before END; either may be left out"

typedef struct EpisodeArg {
    Source source;
    LoadedEpisode loaded;
    FrameRange range; // the chosen frames
} EpisodeArg;

// Fails unless the episode has the chosen frames, and their rows are valid. It starts zeroed. Close
// it in any case.
bool episode_arg_open(EpisodeArg *episode_arg, const Command *call, const FrameChoice *frames,
                      Error *error);
void episode_arg_close(EpisodeArg *episode_arg);
