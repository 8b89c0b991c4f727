// Where an Output may go. These checks come before the work, so that none of it is wasted.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

// Makes the path absolute, with links resolved, though it need not exist. It creates nothing. It
// fails, with ERROR_INPUT, if the place cannot be swapped, or is among the files of a recording.
bool output_path_resolve(const char *path, Path *place, Error *error);

// The same, for a folder that is written into and not swapped.
bool output_path_resolve_shared(const char *path, Path *place, Error *error);

// The nearest of a place and its parents that exists.
Path output_path_existing_ancestor(Path place);

// After a failure, removes the place and its parents below that ancestor, as far as they are empty.
void output_path_remove_empty_parents(Path place, const Path *existing_ancestor);

Path output_path_parent(Path path);
