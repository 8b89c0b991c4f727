// Takes withdrawn participants' data out of a store: their episodes, and the replays and branches
// of those. lineage.h decides which these are.
#pragma once

#include <sqlite3.h>

#include "common/store/leftovers.h"

// Set `participant` and `store` in a zeroed one. Release it with array_free on `episodes`.
typedef struct Withdrawal {
    char participant[NAME_SIZE];
    const char *store;
    EpisodeIds episodes; // all stored ones that have been found
    size_t found;        // by the latest pass, with the deleted ones
} Withdrawal;

bool withdrawal_has(const Withdrawal *withdrawal, const char *episode_id);

// The other two are for the store's writer.

// One pass, inside a transaction. It leaves the episodes that are still recording, so repeat it
// until it finds none. That last pass also erases the store's leftovers.
bool withdrawal_erase(sqlite3 *database, Withdrawal *withdrawal, Error *error);

// Writes the database anew and empties its log, so that neither keeps bytes of a deleted row. Call
// it outside any transaction.
bool withdrawal_scrub(sqlite3 *database, Error *error);
