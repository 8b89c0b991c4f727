// Where in an episode a fault is, whatever the episode was read from, and the command that mends
// it.
#pragma once

#include "client/dataset/read/source.h"

// Holds the texts that a Fault points to.
typedef struct Place {
    Path file;
    char mend[PATH_MAX];
} Place;

// Each gives an error. A fault in one of our folders is mended by exporting it again.

// The episode's own row: in a folder, its manifest.
Fault place_of_row(Place *place, const Reading *reading, const char *rule);
// The frame row at that index.
Fault place_of_frame(Place *place, const Reading *reading, const char *rule, size_t index);
// A file in the episode's folder.
Fault place_of_file(Place *place, const Reading *reading, const char *rule, const char *name);

// Sets the fault's mend to `simtrace COMMAND STORE EPISODE`, if the episode is in a store.
void place_mend_in_store(Place *place, const Reading *reading, const char *command, Fault *fault);
