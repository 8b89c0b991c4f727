// The files that come along when an episode is imported.
#pragma once

#include "client/dataset/read/source.h"
#include "client/dataset/transfer/import_client.h"

// Whether the source has files of the episode that the store lacks for its own copy, `stored`,
// which is without `missing` of its images.
bool import_files_is_wanted(const LoadedEpisode *loaded, const char *store, const Episode *stored,
                            int32_t missing);

// Puts them in the staged episode. The episode has passed check_rows. Of our own episode it takes
// the images that are valid, and passes over the others, which can be drawn again. Of a foreign one
// it takes the whole folder, and fails if an image is missing or damaged.
bool import_files_pack(const ImportClient *import_client, StagedEpisode *staged,
                       LoadedEpisode *loaded, Error *error);

// As check_images, but a dropped image is no failure: nothing could repair it.
bool import_files_check_foreign_images(LoadedEpisode *loaded, Error *error);
