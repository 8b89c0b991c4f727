// The one reader of recordings. A source is a store, a bundle, an episode folder, a folder of
// bundles or of episode folders, or a list of those. Every tool sees the same Episode whichever it
// is.
#pragma once

#include <sqlite3.h>

#include "client/dataset/read/loaded_episode.h"
#include "common/store/connection_pool.h"

// Which episodes. A zeroed one means all that have ended.
typedef struct EpisodeFilter {
    const char *const *names; // ids of episodes or of matches, or "last"
    size_t name_count;
    const char *where; // a SQL condition on episodes
} EpisodeFilter;

// Whether a name in an EpisodeFilter stands for all the episodes of a match, in order of pawn.
static inline bool source_is_match_id(const char *name)
{
    return strncmp(name, "match_", strlen("match_")) == 0;
}

// What the path would be opened as.
SourceKind source_kind_at(const char *path);

// Borrows `path`. Fails with ERROR_INPUT if it is no source or the filter is wrong. To choose no
// episode is no failure. Close the source even if this fails, and do not move it.
bool source_open(Source *source, const char *path, EpisodeFilter filter, Error *error);
// The same for one or more paths, as one source.
bool source_open_all(Source *source, const char *const *paths, size_t count, EpisodeFilter filter,
                     Error *error);
// For a path that has passed recording_path_check_nested, as that of an open source has.
bool source_open_ignoring_nested(Source *source, const char *path, EpisodeFilter filter,
                                 Error *error);
void source_close(Source *source);

// For source_union.c. A bundle that is opened so holds no file open.
bool source_open_member(Source *source, const char *path, Error *error);
// NULL unless it is of that kind.
struct SourceUnion *source_as_union(const Source *source);
ConnectionPool *source_store_pool(const Source *source);

// The store, bundle or folders from which an episode is read.
const Source *source_holding(const Source *source, const char *name);
// Whether the file is one of the source's bundles.
bool source_has_bundle(const Source *source, const char *path);

// Closes its connections to a store, which must not cross a fork. The next read opens another.
void source_close_idle_connections(const Source *source);

// For commands that take only a STORE: fails, as source_open does, on any other source.
bool source_open_store(Source *source, const char *path, EpisodeFilter filter, Error *error);

// Fails if no episode was chosen.
bool source_check_not_empty(const Source *source, Error *error);

// Whether the source has the episode, chosen or not. Any thread may call this and source_read.
bool source_has(const Source *source, const char *name);

// Replaces `loaded`, which starts zeroed, with any episode of the source. Returns `was_read`.
bool source_read(const Source *source, const char *name, LoadedEpisode *loaded);
// The same, but it reads only the episode's row. A folder's manifest gives most of that.
bool source_read_row(const Source *source, const char *name, LoadedEpisode *loaded);

// Whether another episode of the source shows that a script of the match had failed before this one
// began. Any thread may call it.
bool source_has_earlier_script_error(const Source *source, const EpisodeRow *row);
