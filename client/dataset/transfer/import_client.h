// Sends episodes and images to a store's daemon, its only writer. Each episode is staged on the
// store's own disk (common/store/staging.h), so that the daemon only has to move its files. They go
// in batches, which bounds the disk space that they take and what a killed command loses.
#pragma once

#include <stdatomic.h>

#include "client/control/daemon_link.h"
#include "common/store/episode.h"
#include "common/store/layout.h"
#include "common/store/staging.h"

typedef enum StagedKind {
    STAGED_EPISODE, // a new episode
    STAGED_IMAGES,  // new capture rows for a stored episode, and the files that have changed
} StagedKind;

typedef struct StagedEpisode {
    int64_t number;
    StagedKind kind;
    uint64_t replaces; // for STAGED_IMAGES, the episode_images_hash of what is stored
    int32_t images;    // pairs of files in it

    // Set by import_client_seal.
    char episode_id[ID_SIZE];
    int64_t bundle_bytes;
    int32_t images_due;
    bool is_foreign;
} StagedEpisode;

// `failure` is NULL unless the daemon refused the staged episode or could not store it. Without
// one, `stored` is false if the episode was already there.
typedef void ImportCallback(void *context, const StagedEpisode *staged, bool stored,
                            const Error *failure);

typedef struct ImportClient {
    DaemonLink daemon;
    StagingDir staging_dir;
    ImportCallback *on_done;
    void *context;
    atomic_int_fast64_t staged_count;
    Array(StagedEpisode) batch;
    int64_t batch_bundle_bytes;
    size_t batch_images;
} ImportClient;

// Starts a private daemon if none is running, which creates the store if need be, and calls
// interrupt_catch. Borrows `store`. Close the client only if this succeeds.
bool import_client_open(ImportClient *import_client, const char *store, ImportCallback *on_done,
                        void *context, Error *error);
// Drops the staged episodes that have not been flushed.
void import_client_close(ImportClient *import_client);

// Staging. Threads may stage episodes concurrently.

StagedEpisode import_client_begin(ImportClient *import_client, StagedKind kind);
// `name` is the file's path within the episode's folder.
bool import_client_put_file(const ImportClient *import_client, const StagedEpisode *staged,
                            const char *name, Span bytes, Error *error);
bool import_client_copy_file(const ImportClient *import_client, const StagedEpisode *staged,
                             const char *name, const char *original, Error *error);
// Puts the RGB and depth files of a capture, and sets its size to theirs.
bool import_client_put_images(const ImportClient *import_client, StagedEpisode *staged,
                              CaptureRow *capture, const Bytes pngs[STORED_SENSOR_COUNT],
                              Error *error);
bool import_client_seal(const ImportClient *import_client, StagedEpisode *staged,
                        const Episode *episode, Error *error);
void import_client_discard(const ImportClient *import_client, const StagedEpisode *staged);

// Sending, by one thread at a time. The callback runs once for each, unless these fail: then the
// daemon or the disk is lost.

// Adds a sealed staged episode to the batch, and flushes the batch if it is full.
bool import_client_send(ImportClient *import_client, const StagedEpisode *staged, Error *error);
bool import_client_flush(ImportClient *import_client, Error *error);

// Whether the batch has that episode.
bool import_client_has_pending(const ImportClient *import_client, const char *episode_id);
