// An open episode, with its findings and the source that it came from. source.h loads it.
#pragma once

#include "client/dataset/read/findings.h"
#include "client/dataset/read/frame_set.h"
#include "client/dataset/read/line_numbers.h"
#include "common/base/error.h"
#include "common/base/files.h"
#include "common/base/line_reader.h"
#include "common/base/string_list.h"
#include "common/store/episode.h"

typedef enum SourceKind {
    SOURCE_STORE,
    SOURCE_FOLDERS,
    SOURCE_BUNDLE,
    SOURCE_UNION, // several of the others: see source_union.h
} SourceKind;

typedef struct Source {
    const char *path;
    SourceKind kind;
    Path root;        // holds a folder for each episode; empty for a bundle or a union
    StringList names; // of the chosen episodes: as they were given, or else sorted, so oldest first
    bool is_whole;    // no ids and no condition were given
    struct SourceAccess *access;
    // NULL unless it is a store. Elsewhere each episode can bring its own rows of a match.
    struct MatchCache *checked_matches;
} Source;

// What a manifest says of its folder's files, and what its two text files would take as we write
// them.
typedef struct FolderSizes {
    int64_t files, bytes;
    PlainSize manifest, trajectory;
} FolderSizes;

// The rows that check_rows has found, whatever the episode's own row says.
typedef struct RowCounts {
    int64_t frames, captures;
    int64_t images; // the captures that were not dropped
    FrameSet image_frames;
} RowCounts;

// What check_frames need not do again.
typedef struct CheckedParts {
    bool row, all_chunks;
    FrameSet chunks; // by index
    bool has_goal;   // the scene could be decoded
    Vec3 goal_cm;
} CheckedParts;

// One episode as it was read.
typedef struct LoadedEpisode {
    const Source *source;    // never a union, but its member, once the episode has been read
    char name[NAME_MAX + 1]; // its id, or its folder's name
    Path folder;             // holds rgb/ and depth/; empty in a bundle

    // If false, a finding says why, and the episode holds nothing that can be used. If true it may
    // still be invalid, with gaps in its frames for instance: see check.h.
    bool was_read;
    Episode episode;
    Findings findings;
    RowCounts counts;
    CheckedParts checked;

    // Of a folder only.
    LineNumbers lines; // of each frame in trajectory.jsonl
    Sha256Text manifest_sha256, trajectory_sha256;
    FolderSizes sizes;
    bool is_our_export;
} LoadedEpisode;

void loaded_episode_free(LoadedEpisode *loaded);

// loaded_episode_free, for a Parallel whose worker is a LoadedEpisode.
static inline void loaded_episode_cleanup(void *worker)
{
    loaded_episode_free(worker);
}

// Whether there is no error so far. If there is, reports the first, with its place and the command
// that repairs it, as an error of that kind.
bool loaded_episode_is_valid(const LoadedEpisode *loaded, ErrorKind kind, Error *error);

// Open, find or read a file of the episode's folder. They refuse one that a link puts outside that
// folder. The message reads on from the file's name: "is missing". The first two return -1 if they
// fail.
int episode_folder_open_file(const char *folder, const char *name, size_t *size, Error *error);
int loaded_episode_open_file(const LoadedEpisode *loaded, const char *name, size_t *size,
                             Error *error);
bool loaded_episode_find_file(const LoadedEpisode *loaded, const char *name, Path *file,
                              Error *error);
bool loaded_episode_load_file(const LoadedEpisode *loaded, const char *name, size_t max_bytes,
                              Bytes *bytes, Error *error);
