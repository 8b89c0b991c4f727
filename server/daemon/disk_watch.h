// Monitors the free space of the store's disk. The last of it is reserved for running episodes.
#pragma once

#include <jansson.h>

#include "common/base/error.h"

// A twentieth of the disk, from 50 to 500 MB.
#define MIN_FREE_AUTOMATIC (-1)

// Set the first two members of a zeroed one.
typedef struct DiskWatch {
    const char *store; // NULL if there is none
    int64_t min_free_mb;

    int64_t free_bytes, min_free_bytes;
    Error shortage; // why nothing new should be stored; otherwise its kind is ERROR_NONE
    int64_t due_ns;
} DiskWatch;

// Measures if that is due, and logs when a shortage begins or ends.
void disk_watch_update(DiskWatch *watch, int64_t now_ns);

// For the daemon's status.
json_t *disk_watch_json(const DiskWatch *watch);
