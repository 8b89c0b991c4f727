// Whether an episode from outside may go into a store, given what the store holds.
#pragma once

#include "common/store/connection_pool.h"
#include "common/store/episode.h"

typedef enum ImportCheck {
    IMPORT_CHECK_GRANTED,
    IMPORT_CHECK_ALREADY_THERE,
    IMPORT_CHECK_OTHER_EPISODE, // has its id
    IMPORT_CHECK_OTHER_MATCH,   // has its match's id
    IMPORT_CHECK_WITHDRAWN,     // its player has, from a study
    IMPORT_CHECK_DELETED,
    IMPORT_CHECK_OTHER_IMAGES,
    IMPORT_CHECK_DISTURBED, // by a deletion: see import_parts.h
} ImportCheck;

// Both fail only if the store or the episode cannot be read.

// The store has the rows of the episode's match before `stored_until`.
bool import_check_of_episode(ConnectionPool *pool, const Episode *episode, ImportCheck *check,
                             int32_t *stored_until, Error *error);

// Of new images for a stored episode, whose episode_images_hash the sender found to be `replaces`.
bool import_check_of_images(ConnectionPool *pool, const Episode *episode, uint64_t replaces,
                            ImportCheck *check, Error *error);

// False for a refusal, with its cause and the way out.
bool import_check_is_ok(ImportCheck check, const char *store, const char *episode_id, Error *error);
