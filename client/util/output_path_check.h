// Where an Output may go. These checks come before the work, so that none of it is wasted.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

// Makes the path absolute, with links resolved, though it need not exist. It creates nothing. It
// fails, with ERROR_INPUT, if the place cannot be swapped, or is among the files of a recording.
bool output_place_find(const char *path, Path *place, Error *error);

// The same, for a folder that is written into and not swapped.
bool output_place_find_shared(const char *path, Path *place, Error *error);

// The nearest of a place and its parents that exists.
Path output_place_anchor(Path place);

// After a failure, removes the place and its parents below that anchor, as far as they are empty.
void output_place_retract(Path place, const Path *anchor);

Path output_place_parent(Path path);
