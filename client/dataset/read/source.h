// The one reader of recordings. A source is a store, a bundle, an episode folder or a folder of
// episode folders, and every tool sees the same Episode whichever it is.
#pragma once

#include <sqlite3.h>

#include "client/dataset/read/findings.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/line_reader.h"
#include "common/base/string_list.h"
#include "common/store/episode.h"

typedef enum SourceKind {
    SOURCE_STORE,
    SOURCE_FOLDERS,
    SOURCE_BUNDLE,
} SourceKind;

// Which episodes. A zeroed one means all that have ended.
typedef struct EpisodeFilter {
    const char *const *names; // ids of episodes or of matches, or "last"
    size_t name_count;
    const char *where; // a SQL condition on episodes
} EpisodeFilter;

typedef struct Source {
    const char *path;
    SourceKind kind;
    Path root;        // holds a folder for each episode; empty for a bundle
    StringList names; // of the chosen episodes: as they were given, or else sorted, so oldest first
    bool is_whole;    // no ids and no condition were given
    struct SourceAccess *access;
} Source;

// What a manifest says of its folder's files, and what its two text files would take as we write
// them.
typedef struct FolderSizes {
    int64_t files, bytes;
    PlainSize manifest, trajectory;
} FolderSizes;

// One episode as it was read.
typedef struct LoadedEpisode {
    const Source *source;
    char name[NAME_MAX + 1]; // its id, or its folder's name
    Path folder;             // holds rgb/ and depth/; empty in a bundle

    // If false, a finding says why, and the episode holds nothing that can be used. If true it may
    // still be invalid, with gaps in its frames for instance: see check.h.
    bool was_read;
    Episode episode;
    Findings findings;

    // Of a folder only.
    Array(int32_t) lines; // of each frame in trajectory.jsonl
    Sha256Text manifest_sha256, trajectory_sha256;
    FolderSizes sizes;
    bool is_our_export;
} LoadedEpisode;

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
void source_close(Source *source);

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
// The same, but of a folder it reads only the manifest, which gives most of the episode's row.
bool source_read_row(const Source *source, const char *name, LoadedEpisode *loaded);

// Whether another episode of the source shows that a script of the match had failed before this one
// began. Any thread may call it.
bool source_has_earlier_script_error(const Source *source, const EpisodeRow *row);

void loaded_episode_free(LoadedEpisode *loaded);

// loaded_episode_free, for a Parallel whose worker is a LoadedEpisode.
static inline void loaded_episode_cleanup(void *worker)
{
    loaded_episode_free(worker);
}

// Whether there is no error so far. If there is, reports the first, with its place and the command
// that repairs it, as an error of that kind.
bool loaded_episode_is_valid(const LoadedEpisode *loaded, ErrorKind kind, Error *error);

// Open or read a file of the episode's folder. They refuse one that a link puts outside that
// folder. The message reads on from the file's name: "is missing". The first returns -1 if it
// fails.
int loaded_episode_open_file(const LoadedEpisode *loaded, const char *name, size_t *size,
                             Error *error);
bool loaded_episode_load_file(const LoadedEpisode *loaded, const char *name, size_t max_bytes,
                              Bytes *bytes, Error *error);
