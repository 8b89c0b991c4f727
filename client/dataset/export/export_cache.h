// The finished files of an export that is not whole yet. They let it carry on after a failure, and
// let many processes share the work.
//
// The cache is the folder `.OUT.simtrace-parts`, beside OUT. An item, such as a shard or one
// episode's videos, is a folder in it, named by a digest of all that decides its bytes. It appears
// by one rename, so it is whole or absent, and to make it twice is harmless. The last run links the
// items' files into its Output, adds the index, and removes the cache.
#pragma once

#include <jansson.h>

#include "client/util/atomic_output.h"
#include "common/base/sha256.h"

typedef struct ExportCache {
    const char *shown; // OUT, as the user gave it
    Path folder;
    int lock;
    bool is_shared;
} ExportCache;

// Borrows `out`, and calls interrupt_catch. If it is not `shared` with other processes, it removes
// what killed ones left half written. If it succeeds, end with export_cache_close.
bool export_cache_open(ExportCache *cache, const char *out, bool shared, Error *error);

// Unless it is shared, removes the cache if it is empty or the export `is_whole`. Returns whether
// it is kept.
bool export_cache_close(ExportCache *cache, bool is_whole);

// An item's record is an object. Its "files" lists the `name`, `bytes` and `sha256` of each file,
// and the rest is its writer's. Any thread may call these.

// Returns NULL if there is no such item, or if its files have changed since.
json_t *export_cache_find(const ExportCache *cache, const Sha256Text *key);

// Writes files into the draft of `scratch`, and adds each to the record.
typedef bool ItemWriter(void *context, const Output *scratch, json_t *record, Error *error);

// Returns the new item's record.
json_t *export_cache_add(const ExportCache *cache, const Sha256Text *key, ItemWriter *write,
                         void *context, Error *error);

void export_record_add_file(json_t *record, const char *name, int64_t size_bytes,
                            const Sha256Text *sha256);

// Gives the output one of an item's files. The folder in `name` must exist.
bool export_cache_link(const ExportCache *cache, const Sha256Text *key, const char *file,
                       const Output *output, const char *name, Error *error);
