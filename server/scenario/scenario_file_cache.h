// The files of one scenario's folder that worlds have asked for, each read once and again when it
// changes. One thread may use a file cache at a time.
#pragma once

#include "common/asset/import.h"
#include "common/base/files.h"

typedef struct CachedFile {
    AssetRequest request;
    ImportNotes notes;
    uint64_t stamp;      // of the files in `notes`, when they were read; 0 if they were not
    uint64_t seen_stamp; // when they were last looked at
    Asset *newest;       // as it is on disk, or NULL with `error`
    Error error;
    Asset *verified;   // the newest with which the scenario could be built, or NULL
    bool is_preloaded; // it was preloaded, and no world has asked for it yet
} CachedFile;

// Set `folder` in a zeroed one.
typedef struct FileCache {
    Path folder;
    bool creates_scripts;
    // A realtime tick may be waiting, so a file that import_asset_if_quick postpones is an error
    // until a copy has read it. A copy does not inherit this.
    bool defers_imports;
    Array(CachedFile) files;
} FileCache;

void file_cache_free(FileCache *cache);
FileCache file_cache_copy(const FileCache *cache);

// Reads the file if it has not been. The pointer lasts until the next call.
CachedFile *file_cache_get(FileCache *cache, const AssetRequest *request);
// The same, as the `open` of an AssetSupply.
Asset *file_cache_open_newest(void *cache, const AssetRequest *request, Error *error);
// Preloads it, and keeps its warnings until a world asks for it.
void file_cache_preload(FileCache *cache, const AssetRequest *request);
CachedFile *file_cache_find(const FileCache *cache, const AssetRequest *request);

// Whether a file has changed, and then stayed as it is since the previous call. An editor may still
// be writing one that has not.
bool file_cache_has_settled_changes(FileCache *cache);
// Whether that call saw a change, settled or not.
bool file_cache_has_changes(const FileCache *cache);
void file_cache_read_changes(FileCache *cache);

// Makes the newest version of each file the verified one.
void file_cache_approve(FileCache *cache);

// Takes over what a copy has learned, and frees that.
void file_cache_merge(FileCache *cache, FileCache *copy);
// The same, but only for files that the file cache has not read.
void file_cache_merge_new_files(FileCache *cache, FileCache *copy);
