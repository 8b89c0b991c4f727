// The one episode that a command works on, named by its first two arguments: SOURCE EPISODE.
#pragma once

#include "client/cli/command.h"
#include "client/dataset/read/source.h"

typedef struct EpisodeArg {
    Source source;
    LoadedEpisode loaded;
} EpisodeArg;

// Fails unless the episode passes check_rows. It starts zeroed. Close it in any case.
bool episode_arg_open(EpisodeArg *episode_arg, const Command *call, Error *error);
void episode_arg_close(EpisodeArg *episode_arg);
