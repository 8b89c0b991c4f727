// Reads a file that may be gzipped, in one member or several, and hashes it as it is on disk.
#pragma once

#include <zlib.h>

#include "common/base/error.h"
#include "common/base/sha256.h"

#define GZIP_READER_READ_BYTES 65536

typedef struct GzipReader {
    Sha256 digest;
    int64_t bytes_read; // of the file
    bool is_gzip;       // known after the first read

    int descriptor;
    bool has_ended, is_inside_member;
    z_stream stream;
    uint8_t raw[GZIP_READER_READ_BYTES];
} GzipReader;

// Borrows the descriptor, which may be a pipe.
GzipReader *gzip_reader_new(int descriptor);
void gzip_reader_free(GzipReader *gzip);

// Appends to `text` until it holds `count` bytes. It holds fewer only at the end of the file.
bool gzip_reader_fill(GzipReader *gzip, Bytes *text, size_t count, Error *error);
