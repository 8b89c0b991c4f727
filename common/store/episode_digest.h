// Hashes and comparisons of an episode's contents. They fail only if its rows cannot be read.
#pragma once

#include "common/base/sha256.h"
#include "common/store/episode.h"

// Covers what was played: the row, frames, events, actors, influences, actions and scene. It leaves
// out the images, which are derived and can be drawn anew, and the store's key. So it is the same
// wherever the episode has been copied to.
bool episode_digest(const Episode *episode, Sha256Text *digest, Error *error);

// Covers what the digest leaves out: the images' settings, version and rows.
bool episode_images_hash(const Episode *episode, uint64_t *hash, Error *error);

// Whether the two would have the same digest.
bool episode_is_same(const Episode *a, const Episode *b, bool *is_same, Error *error);

// Whether their matches have the same influences before that frame.
bool episode_influences_are_same(const Episode *a, const Episode *b, int32_t end_world_frame);

// The same for their actors and actions.
bool episode_match_is_same(const Episode *a, const Episode *b, int32_t end_world_frame,
                           bool *is_same, Error *error);
