// Reads an episode folder's manifest.json.
#pragma once

#include "client/dataset/read/loaded_episode.h"

// What the rest of the folder is read by.
typedef struct Manifest {
    int schema_version;
    char archive[NAME_MAX]; // the replay archive's path in the folder; empty if it is unusable
    bool is_branch;         // the row's parent is from our own key
} Manifest;

// Fills in the episode's row and the loaded episode's facts about the folder, and adds a finding
// for each rule that the manifest breaks by itself. Returns false if there is none to go by.
bool manifest_read(LoadedEpisode *loaded, Manifest *manifest);
