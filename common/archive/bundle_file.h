// A bundle as a list of compressed records. Only common/archive uses this.
#pragma once

#include <stdatomic.h>
#include <time.h>

#include "common/archive/bundle.h"
#include "common/archive/record_codec.h"

#define BUNDLE_MAGIC "SIMTRACE BUNDLE\n"
#define BUNDLE_VERSION 2

#define BUNDLE_CHUNK_ID "chunk"
#define BUNDLE_ASSET_PREFIX "asset_"
#define BUNDLE_PIECE_PREFIX "piece_" // version 1's chunks of a match

// Of a record's zstd frame.
typedef struct RecordPlace {
    size_t offset, size;
} RecordPlace;

typedef struct BundleRecord {
    char id[ID_SIZE];
    RecordPlace place;
} BundleRecord;

typedef Array(BundleRecord) BundleRecords;

struct Bundle {
    atomic_int references; // bundle_close drops one
    char *path;
    int descriptor;              // -1 after bundle_close_file
    struct timespec modified_at; // set by bundle_close_file
    size_t file_size;
    BundleRecords records; // of the episodes
    const BundleRecord **by_id;
    BundleRecords assets, pieces; // in order of id
    Array(RecordPlace) chunks;
};

// Finds an asset or a piece. `hash` need not be terminated.
const BundleRecord *bundle_find_record(const BundleRecords *records, const char *prefix,
                                       const char *hash);

// Reads and decompresses a record into `plain`, which starts zeroed. Free it in any case.
bool bundle_unpack(const Bundle *bundle, RecordPlace place, Bytes *plain, Error *error);

// Adds the place to an error of bundle_unpack or record_decode, and is false.
bool bundle_record_failed(const Bundle *bundle, RecordPlace place, Error *error);
