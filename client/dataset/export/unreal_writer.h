// Writes an episode as a folder that Unreal SimTrace's tools read (docs/reference/bundles.md).
#pragma once

#include "client/dataset/read/source.h"

typedef enum FolderImages {
    FOLDER_IMAGES_AS_RECORDED, // if it had any
    FOLDER_IMAGES_ALWAYS,
    FOLDER_IMAGES_NEVER,
} FolderImages;

typedef struct FolderTotals {
    int64_t files, bytes;
    int64_t images_drawn; // pairs that the store lacked, or held at another size
} FolderTotals;

// Writes `parent`/<episode_id>, or writes it anew if it holds nothing but such an export. The
// episode has passed check_rows, and is complete. It is left with the folder's image settings.
bool unreal_write_episode(LoadedEpisode *loaded, const char *parent, FolderImages images,
                          FolderTotals *totals, Error *error);
