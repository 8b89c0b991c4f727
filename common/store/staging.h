// STORE/incoming, where commands stage the episodes and images that they import through the daemon.
// Each command has a staging directory there, which is locked for as long as anyone uses it, which
// tells it from one that a killed command left.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

#define STAGING_DIR_NAME_SIZE 7

typedef struct StagingDir {
    const char *store;
    char name[STAGING_DIR_NAME_SIZE];
    int lock;
} StagingDir;

// Both borrow `store`. Release the directory only if they succeed.

bool staging_dir_create(StagingDir *staging_dir, const char *store, Error *error);
// Shares a staging directory that another process created. The name may be any text.
bool staging_dir_share(StagingDir *staging_dir, const char *store, const char *name, Error *error);
void staging_dir_release(StagingDir *staging_dir);

// A staged episode is a numbered bundle of one episode, and perhaps a folder with files of that
// episode.
Path staged_bundle_path(const StagingDir *staging_dir, int64_t staged);
Path staged_folder_path(const StagingDir *staging_dir, int64_t staged);

// Removes the staging directories that nobody uses, and STORE/incoming if that leaves it empty.
void staging_sweep(const char *store);

// Where the images of deleted episodes wait to be removed. Some disks take milliseconds for each
// file, and the writer's thread must not keep running episodes' rows waiting that long. It is in
// STORE/incoming, which is no part of the recordings, and only the store's daemon uses it.

// Moves the episode's folder there at once. If it cannot, the folder stays where it is.
void trash_take(const char *store, const char *episode_id);

// Removes what it holds of one episode, or with NULL of all.
bool trash_empty(const char *store, const char *episode_id, Error *error);
