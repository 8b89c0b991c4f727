// A file of an Output that is hashed as it is written. As with a FILE, a failure sticks, and is
// asked for afterwards.
#pragma once

#include "client/util/atomic_output.h"
#include "common/base/sha256.h"

typedef struct HashedFile {
    const Output *output;
    int descriptor;
    int failure; // the first errno
    Sha256 hash;
    int64_t size_bytes;
    Sha256Text sha256; // once it is closed
} HashedFile;

// With no output, the bytes are only hashed. Always close it.
void hashed_file_open(HashedFile *file, const Output *output, const char *name);
void hashed_file_write(HashedFile *file, Span bytes);
void hashed_file_close(HashedFile *file);

// Whether all has gone well so far.
bool hashed_file_check(const HashedFile *file, Error *error);
