// A branch's copied frames, their events and their images are stored once, as its parent's. The
// writer compares them, so what differs, or has lost its parent, is simply stored again.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/model/rows.h"

// Shares as many of the batch's first frames as it can, and gives the frames and events that are
// left to insert. `rest` borrows from `rows`. With `ignores_frame_times` a frame is shared even if
// it took another time to step, and then has its parent's.
bool shared_frames_extend(sqlite3 *database, const EpisodeRow *episode, int64_t episode_key,
                          const RowBatch *rows, bool ignores_frame_times, RowBatch *rest,
                          Error *error);

// Replaces each image of a copied frame with a hard link to its parent's, if the two are the same
// and the file system can.
void shared_frames_link_images(const char *store, const EpisodeRow *episode, const RowBatch *rows);
