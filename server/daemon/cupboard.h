// The files of one scenario's folder that worlds have asked for, each read once and again when it
// changes. One thread may use a cupboard at a time.
#pragma once

#include "common/asset/import.h"
#include "common/base/files.h"

typedef struct CupboardFile {
    AssetRequest request;
    ImportNotes notes;
    uint64_t stamp;      // of the files in `notes`, when they were read
    uint64_t seen_stamp; // when they were last looked at
    Asset *newest;       // as it is on disk, or NULL with `error`
    Error error;
    Asset *proven; // the newest with which the scenario could be built, or NULL
    bool is_guess; // it was read ahead, and no world has asked for it yet
} CupboardFile;

// Set `folder` in a zeroed one.
typedef struct Cupboard {
    Path folder;
    bool creates_scripts;
    Array(CupboardFile) files;
} Cupboard;

void cupboard_free(Cupboard *cupboard);
Cupboard cupboard_copy(const Cupboard *cupboard);

// Reads the file if it has not been. The pointer lasts until the next call.
CupboardFile *cupboard_get(Cupboard *cupboard, const AssetRequest *request);
// The same, as the `open` of an AssetSupply.
Asset *cupboard_open_newest(void *cupboard, const AssetRequest *request, Error *error);
// Reads it ahead, and keeps its warnings until a world asks for it.
void cupboard_guess(Cupboard *cupboard, const AssetRequest *request);
CupboardFile *cupboard_find(const Cupboard *cupboard, const AssetRequest *request);

// Whether a file has changed, and then stayed as it is since the previous call. An editor may still
// be writing one that has not.
bool cupboard_has_settled_changes(Cupboard *cupboard);
void cupboard_read_changes(Cupboard *cupboard);

// Makes the newest version of each file the proven one.
void cupboard_approve(Cupboard *cupboard);

// Takes over what a copy has learned, and frees that.
void cupboard_merge(Cupboard *cupboard, Cupboard *copy);
// The same, but only for files that the cupboard lacks.
void cupboard_merge_new_files(Cupboard *cupboard, Cupboard *copy);
