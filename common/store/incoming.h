// STORE/incoming, where commands lay out the episodes and images that they hand to the daemon.
// Each command has a dock there: a folder that is locked for as long as anyone uses it, which tells
// it from one that a killed command left.
#pragma once

#include "common/base/error.h"
#include "common/base/files.h"

#define DOCK_NAME_SIZE 7

typedef struct Dock {
    const char *store;
    char name[DOCK_NAME_SIZE];
    int lock;
} Dock;

// Both borrow `store`. Release the dock only if they succeed.

bool dock_create(Dock *dock, const char *store, Error *error);
// Shares a dock that another process created. The name may be any text.
bool dock_share(Dock *dock, const char *store, const char *name, Error *error);
void dock_release(Dock *dock);

// A parcel is a numbered bundle of one episode, and perhaps a folder with files of that episode.
Path dock_parcel_bundle(const Dock *dock, int64_t parcel);
Path dock_parcel_folder(const Dock *dock, int64_t parcel);

// Removes the docks that nobody uses, and STORE/incoming if that leaves it empty.
void incoming_sweep(const char *store);
