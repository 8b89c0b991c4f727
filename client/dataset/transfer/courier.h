// Hands episodes and images to a store's daemon, which alone writes there. Each episode is laid out
// as a parcel on the store's own disk (common/store/incoming.h), so that the daemon only has to
// move its files. Parcels go in batches, which bounds the room that they take and what a killed
// command loses.
#pragma once

#include <stdatomic.h>

#include "client/cli/daemon_link.h"
#include "common/store/episode.h"
#include "common/store/incoming.h"
#include "common/store/layout.h"

typedef enum ParcelKind {
    PARCEL_EPISODE, // a new episode
    PARCEL_IMAGES,  // new capture rows for a stored episode, and the files that have changed
} ParcelKind;

typedef struct Parcel {
    int64_t number;
    ParcelKind kind;
    uint64_t replaces; // for PARCEL_IMAGES, the episode_images_hash of what is stored
    int32_t images;    // pairs of files in it

    // Set by courier_seal.
    char episode_id[ID_SIZE];
    size_t rows;
    int32_t images_due;
    bool is_foreign;
} Parcel;

// `failure` is NULL unless the daemon refused the parcel or could not store it. Without one,
// `stored` is false if the episode was already there.
typedef void CourierReceipt(void *context, const Parcel *parcel, bool stored, const Error *failure);

typedef struct Courier {
    DaemonLink daemon;
    Dock dock;
    CourierReceipt *receipt;
    void *context;
    atomic_int_fast64_t parcels_begun;
    Array(Parcel) batch;
    size_t batch_rows, batch_images;
} Courier;

// Starts a private daemon if none is running, which creates the store if need be, and calls
// interrupt_catch. Borrows `store`. Close the courier only if this succeeds.
bool courier_open(Courier *courier, const char *store, CourierReceipt *receipt, void *context,
                  Error *error);
// Drops the parcels that have not been flushed.
void courier_close(Courier *courier);

// Packing. Threads may pack parcels side by side.

Parcel courier_begin(Courier *courier, ParcelKind kind);
// `name` is the file's path within the episode's folder.
bool courier_put_file(const Courier *courier, const Parcel *parcel, const char *name, Span bytes,
                      Error *error);
bool courier_copy_file(const Courier *courier, const Parcel *parcel, const char *name,
                       const char *original, Error *error);
// Puts the RGB and depth files of a capture, and sets its size to theirs.
bool courier_put_images(const Courier *courier, Parcel *parcel, CaptureRow *capture,
                        const Bytes pngs[STORED_SENSOR_COUNT], Error *error);
bool courier_seal(const Courier *courier, Parcel *parcel, const Episode *episode, Error *error);
void courier_discard(const Courier *courier, const Parcel *parcel);

// Sending, by one thread at a time. Each parcel gets a receipt, unless these fail: then the daemon
// or the disk is lost.

// Adds a sealed parcel to the batch, and flushes the batch if it is full.
bool courier_send(Courier *courier, const Parcel *parcel, Error *error);
bool courier_flush(Courier *courier, Error *error);

// Whether the batch has a parcel for the episode.
bool courier_is_carrying(const Courier *courier, const char *episode_id);
