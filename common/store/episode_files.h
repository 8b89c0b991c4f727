// The files in STORE/episodes/<episode_id>. Only the holder of the store's lock changes them.
#pragma once

#include "common/base/error.h"
#include "common/store/episode.h"

// The captures that were dropped, or lack a file. It opens none, so damaged ones are not counted.
bool episode_files_count_missing(const char *store, const Episode *episode, int32_t *missing,
                                 Error *error);

// A bit for each frame, set where the episode's rows say that an image was written.
typedef Array(uint64_t) ImageSet;

// Fills an empty set. Free it in any case.
bool image_set_read(ImageSet *written, const Episode *episode, Error *error);

// The PNG files in rgb/ and depth/ that are not of the set.
int32_t episode_files_count_strays(const char *store, const char *episode_id,
                                   const ImageSet *written);
void episode_files_remove_strays(const char *store, const char *episode_id,
                                 const ImageSet *written);

// Makes `staged`, if it exists, the episode's folder. What was there goes to STORE/orphaned. For a
// foreign episode, whose files nothing can make again, the move is synced.
bool episode_files_place_folder(const char *store, const EpisodeRow *episode, const char *staged,
                                Error *error);

// Moves each file below `staged`, if it exists, to the same place below the episode's folder.
bool episode_files_merge_folder(const char *store, const EpisodeRow *episode, const char *staged,
                                Error *error);

// Moves the episode's folder to STORE/orphaned. If that fails, the cause is in errno.
bool episode_files_move_aside(const char *store, const char *episode_id);
