// An episode as bytes, before compression: the size of an index, the index, and the columns that it
// lists. docs/bundles.md has the layout.
#pragma once

#include "common/base/error.h"
#include "common/store/episode.h"

// The most that an episode may take, both as rows in memory and as bytes.
#define EPISODE_MAX_BYTES ((size_t)128 * 1024 * 1024)

// Whether episode_decode would accept the episode's bytes. If not, it says why.
bool episode_can_encode(const Episode *episode, Error *error);

// Appends to `out`.
void episode_encode(Bytes *out, const Episode *episode);

// The bytes may come from anyone. Free the episode in any case. A table or a column that
// this program does not know fails with ERROR_FAILED, and damage with ERROR_INPUT.
bool episode_decode(Span bytes, Episode *episode, Error *error);
