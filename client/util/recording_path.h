// Tells whether a path is a store, or holds episode folders or bundles.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/string_list.h"

// The files by which an episode folder is known (docs/reference/bundles.md).
#define FOLDER_MANIFEST "manifest.json"
#define FOLDER_PARTIAL_MANIFEST "manifest.partial.json"
#define FOLDER_TRAJECTORY "trajectory.jsonl"

bool recording_path_is_folder(const char *path);
bool recording_path_is_store(const char *path);

// Whether the folder has, or was meant to have, a manifest and a trajectory.
bool recording_path_is_episode(const char *path);

// Whether `name` in `root` is an episode folder. One that has lost its manifest and its trajectory
// is still known by its name.
bool recording_path_has_episode(const char *root, const char *name);

// The path is an episode folder or a folder of them. Appends their names, unsorted, and sets `root`
// to their parent. Fails with ERROR_INPUT if there is none. The caller frees the names in any case.
bool recording_path_list_episodes(const char *path, Path *root, StringList *names, Error *error);

// Appends the paths of the bundles in a folder, sorted: the files that are named *.bundle or start
// as one does, other than hidden ones. If episode folders lie beside any, its own path comes first.
void recording_path_list_members(const char *path, StringList *paths);

// Fails with ERROR_INPUT if one of the paths is a folder of bundles or of episode folders, and a
// source at any depth below it is not among the paths. That may be more of the dataset or something
// unrelated, so the user has to say which. Hidden folders are passed over.
bool recording_path_check_nested(const char *const *paths, size_t count, Error *error);

// Fails with ERROR_INPUT if episode folders or collected bundles are at the path. A store there
// would hide or spoil them.
bool recording_path_check_for_store(const char *path, Error *error);
