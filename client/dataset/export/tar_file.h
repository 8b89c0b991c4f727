// A tar file of an Output. It holds no time or owner, so the same members give the same bytes.
#pragma once

#include "client/dataset/export/hashed_file.h"

typedef struct TarFile {
    HashedFile file; // has the size and the hash, once it is closed
    struct archive *archive;
    bool is_broken;
} TarFile;

// Always close it, and do not move it before. As with a HashedFile, a failure sticks.
void tar_file_open(TarFile *tar, const Output *output, const char *name);

// The name is ASCII, and at most 100 bytes.
bool tar_file_add(TarFile *tar, const char *name, Span contents, Error *error);

// If not `ok`, it leaves `error` alone and is false.
bool tar_file_close(TarFile *tar, bool ok, Error *error);
