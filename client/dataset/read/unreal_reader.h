// Reads an episode folder, ours or Unreal's.
#pragma once

#include "client/dataset/read/loaded_episode.h"

// Whether `export episodes` wrote the folder, or began to, however damaged it is now.
bool unreal_is_our_export(const char *path, const char *episode_id);

// `loaded` has its name and folder. Both return whether they could be read.
bool unreal_read_row(LoadedEpisode *loaded);
// The manifest and the trajectory say what the episode is. If the replay archive is ours and agrees
// with them, it adds the scene, the hashes and the rewards. Otherwise the episode is foreign.
bool unreal_read(LoadedEpisode *loaded);
