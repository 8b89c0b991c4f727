// Reads an episode folder, ours or Unreal's.
#pragma once

#include "client/dataset/read/source.h"

// Whether `export episodes` wrote the folder, or began to, however damaged it is now.
bool folder_is_our_export(const char *path, const char *episode_id);

// `loaded` has its name and folder. Both return whether they could be read.
bool folder_read_row(LoadedEpisode *loaded);
// The manifest and the trajectory say what the episode is. If the replay archive is ours and agrees
// with them, it adds the scene, the hashes and the rewards. Otherwise the episode is foreign.
bool folder_read(LoadedEpisode *loaded);
