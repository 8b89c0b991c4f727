// Whether an episode from outside may go into a store, given what the store holds.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/store/episode.h"

typedef enum Admission {
    ADMISSION_GRANTED,
    ADMISSION_ALREADY_THERE,
    ADMISSION_OTHER_EPISODE, // has its id
    ADMISSION_OTHER_MATCH,   // has its match's id
    ADMISSION_WITHDRAWN,     // its player has, from a study
    ADMISSION_DELETED,
    ADMISSION_OTHER_IMAGES,
} Admission;

// Call both inside a transaction. They fail only if the store cannot be read.

bool admission_of_episode(sqlite3 *database, const Episode *episode, Admission *admission,
                          Error *error);

// Of new images for a stored episode, whose episode_images_hash the sender found to be `replaces`.
bool admission_of_images(sqlite3 *database, const Episode *episode, uint64_t replaces,
                         Admission *admission, Error *error);

// False for a refusal, with its cause and the way out.
bool admission_is_ok(Admission admission, const char *store, const char *episode_id, Error *error);
