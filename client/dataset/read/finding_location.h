// Where in an episode a fault is, whatever the episode was read from, and the command that repairs
// it.
#pragma once

#include "client/dataset/read/loaded_episode.h"

// Holds the texts that a Fault points to.
typedef struct FindingLocation {
    Path file;
    char repair[PATH_MAX];
} FindingLocation;

// Each gives an error. A fault in one of our folders is repaired by exporting it again.

// The episode's own row: in a folder, its manifest.
Fault finding_location_of_row(FindingLocation *location, const LoadedEpisode *loaded,
                              const char *rule);
// The frame row at that index, which is also the frame's number unless there is a gap.
Fault finding_location_of_frame(FindingLocation *location, const LoadedEpisode *loaded,
                                const char *rule, int32_t index);
// A file in the episode's folder.
Fault finding_location_of_file(FindingLocation *location, const LoadedEpisode *loaded,
                               const char *rule, const char *name);

// Sets the fault's repair command to `simtrace COMMAND STORE EPISODE`, if the episode is in a
// store.
void finding_location_store_fix(FindingLocation *location, const LoadedEpisode *loaded,
                                const char *command, Fault *fault);

// Adds the finding that the episode's rows cannot be read, and clears `was_read`. Returns false.
bool finding_add_unreadable(LoadedEpisode *loaded, const Error *cause);
