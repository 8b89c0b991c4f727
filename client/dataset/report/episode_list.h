// The report's list of every episode, as JSON. It waits in a temporary file until the page is
// written, so that memory does not grow with the source.
#pragma once

#include <stdio.h>

#include "client/dataset/read/loaded_episode.h"
#include "client/util/atomic_output.h"

typedef struct EpisodeList {
    const Output *output;
    FILE *file;
    bool has_rows;
    Bytes text; // scratch
} EpisodeList;

// Close it even if this fails.
bool episode_list_open(EpisodeList *list, const Output *output, Error *error);
// An episode that could not be read has only its name.
bool episode_list_add(EpisodeList *list, const LoadedEpisode *loaded, Error *error);
// Writes {"columns": [...], "rows": [[...], ...]}, which is safe inside a script element. If it
// fails, errno says why.
bool episode_list_copy(const EpisodeList *list, FILE *page);
void episode_list_close(EpisodeList *list);
