// Episodes in one small file, without their images (docs/bundles.md). An episode folder's replay
// archive is a bundle of one episode.
#pragma once

#include <jansson.h>

#include "common/archive/bundle_chunks.h"

// Writing: the start, any number of episodes with their assets, and the end. Each appends to `out`.
// An episode's bytes depend on it alone, so threads can make them side by side.

void bundle_put_start(Bytes *out);
void bundle_put_episode(Bytes *out, const Episode *episode);
// Puts those of the episode's assets that are not in `written` yet, and adds them to it.
void bundle_put_assets(Bytes *out, const Episode *episode, AssetSet *written);
// For an episode whose match has others in the bundle: it names its chunks in place of their rows.
// The second puts those that are not keys of the object `written` yet, and adds them to it.
void bundle_put_chunked_episode(Bytes *out, const Episode *episode, const BundleChunks *chunks);
void bundle_put_chunks(Bytes *out, const BundleChunks *chunks, json_t *written);
void bundle_put_end(Bytes *out, size_t episode_count);

// All of that, for one episode.
void bundle_put_alone(Bytes *out, const Episode *episode);

// Whether the episode would read back: its id, texts and size are within bounds. If not, says why.
bool bundle_can_hold(const Episode *episode, Error *error);

// Reading. The file may come from anyone.

typedef struct Bundle Bundle;

// Whether the file starts as a bundle of any version does.
bool bundle_is_at(const char *path);

// Reads the list of episodes. Fails with ERROR_INPUT, naming the file and the byte, if the bundle
// is cut short, malformed or of a newer version.
Bundle *bundle_open(const char *path, Error *error);
void bundle_close(Bundle *bundle);

size_t bundle_count(const Bundle *bundle);
// It passes layout_is_episode_id, and no other episode of the bundle has it.
const char *bundle_episode_id(const Bundle *bundle, size_t index);
// Returns bundle_count if the id is not there. It is a binary search.
size_t bundle_find(const Bundle *bundle, const char *episode_id);

// Any thread may call it. Fails with ERROR_INPUT if the episode's bytes are damaged. The rows have
// the right types, and the texts are printable, but no other rule has been checked. `episode_key`
// is 0. Free the episode in any case.
bool bundle_read(const Bundle *bundle, size_t index, Episode *episode, Error *error);
