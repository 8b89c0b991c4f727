// STORE/incoming, where commands lay out the episodes and images that they hand to the daemon.
// Each command has a dock there: a folder that is locked for as long as anyone uses it, which tells
// it from one that a killed command left.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

#define STAGING_DIR_NAME_SIZE 7

typedef struct StagingDir {
    const char *store;
    char name[STAGING_DIR_NAME_SIZE];
    int lock;
} StagingDir;

// Both borrow `store`. Release the dock only if they succeed.

bool staging_dir_create(StagingDir *staging_dir, const char *store, Error *error);
// Shares a dock that another process created. The name may be any text.
bool staging_dir_share(StagingDir *staging_dir, const char *store, const char *name, Error *error);
void staging_dir_release(StagingDir *staging_dir);

// A parcel is a numbered bundle of one episode, and perhaps a folder with files of that episode.
Path staged_bundle_path(const StagingDir *staging_dir, int64_t staged);
Path staged_folder_path(const StagingDir *staging_dir, int64_t staged);

// Removes the docks that nobody uses, and STORE/incoming if that leaves it empty.
void staging_sweep(const char *store);
