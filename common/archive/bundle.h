// Reads a bundle: episodes in one small file, without their images (docs/reference/bundles.md). An
// episode folder's replay archive is a bundle of one episode. The file may come from anyone.
#pragma once

#include "common/store/episode.h"

typedef struct Bundle Bundle;

// Whether the file starts as a bundle of any version does.
bool bundle_is_at(const char *path);

// Reads the list of episodes. Fails with ERROR_INPUT, naming the file and the byte, if the bundle
// is cut short, malformed or of a newer version.
Bundle *bundle_open(const char *path, Error *error);
// The file stays open until the episodes that were read from it are freed too.
void bundle_close(Bundle *bundle);
// For one of more bundles than a process can hold open. From now on each read opens the file, and
// fails if it has been replaced. Call it before any other thread has the bundle.
void bundle_close_file(Bundle *bundle);

size_t bundle_count(const Bundle *bundle);
// It passes layout_is_episode_id, and no other episode of the bundle has it.
const char *bundle_episode_id(const Bundle *bundle, size_t index);
// Returns bundle_count if the id is not there. It is a binary search.
size_t bundle_find(const Bundle *bundle, const char *episode_id);

// Reads the episode's header, and gives it a source for its other rows. Any thread may call it.
// This and any later read fail with ERROR_INPUT if the bytes are damaged. The rows have the right
// types and are in order of frame, and the texts are printable, but no other rule has been checked.
// `episode_key` is 0. Free the episode in any case.
bool bundle_read(Bundle *bundle, size_t index, Episode *episode, Error *error);

// Reads only the episode's own row, which costs far less.
bool bundle_read_row(const Bundle *bundle, size_t index, EpisodeRow *row, Error *error);

// As bundle_read, for a file that must hold one episode.
bool bundle_read_alone(const char *path, Episode *episode, Error *error);
