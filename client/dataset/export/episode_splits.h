// Places a source's episodes in splits. It looks at every episode of the source, chosen or not, so
// that no filter can move a layout or a person to another split.
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/split/split.h"

// Fills in a placement, without its `layout_hash`, for each of the episodes that are to be used.
bool episode_splits_find(const Source *source, const SplitOptions *options,
                         const char *const *names, size_t count, Placement *placements,
                         Error *error);
