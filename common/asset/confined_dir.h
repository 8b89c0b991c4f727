// Opens files in a user's folder, and nowhere else: no path or symbolic link leads out of it.
#pragma once

#include "common/asset/import_notes.h"
#include "common/asset/request.h"
#include "common/base/files.h"

typedef struct ConfinedDir {
    Path root; // absolute, and without links
    ImportNotes *notes;
    bool was_missing; // whether the latest failure was only that nothing is there
    size_t budget;    // how many more bytes and pixels may be read; at first there is no limit
    bool is_over_budget;
} ConfinedDir;

bool confined_dir_open(ConfinedDir *folder, const char *path, ImportNotes *notes, Error *error);

// Takes that many bytes or pixels from the budget. After one failure, all fail.
bool confined_dir_charge(ConfinedDir *folder, size_t amount, Error *error);

// These take a path under the folder, note it, and accept only a regular file. A message begins
// with that path. The first returns a descriptor, or -1.
int confined_dir_open_file(ConfinedDir *folder, const char *path, size_t max_bytes, Error *error);
bool confined_dir_read_file(ConfinedDir *folder, const char *path, size_t max_bytes, Bytes *bytes,
                            Error *error);

// Whether anything is at the path, which it notes, or at one that differs only in the case of its
// ASCII letters. Then that replaces it.
bool confined_dir_find_in_any_case(ConfinedDir *folder, Path *path);
