// The rules that an episode must meet, whatever it was read from (docs/validation.md). Each check
// adds to the findings.
#pragma once

#include "client/dataset/read/source.h"

// Frames, shots, totals, the scene and which images were due. Returns whether there is no error so
// far. After that, frame i is at index i, the row's totals are true, every number is finite, each
// event's data is a JSON object, and the scene decodes and has each actor that moved.
// An `incomplete` episode passes, with a warning.
bool check_rows(LoadedEpisode *loaded);

// Decodes every image, on the idle cores, and finds those that are missing, dropped, damaged or
// named by no row. It also draws each state again, to see that it gives the recorded pixels, which
// is all that it can do for a bundle. Returns whether there is no error so far.
bool check_images(LoadedEpisode *loaded);

// Both checks, for an export that draws whatever is missing or damaged. So it reads the image files
// only of a foreign episode, which cannot be drawn.
bool check_before_drawing(LoadedEpisode *loaded);

// Reads an episode and runs both checks. Returns whether it is valid.
bool check_episode(const Source *source, const char *name, LoadedEpisode *loaded);

// What concerns no single episode: a store's database and stray folders. That reads the whole
// database, so it is skipped if episodes were chosen.
void check_source(const Source *source, Findings *findings);
