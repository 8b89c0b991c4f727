// Takes a participant's data out of a store: their episodes, and the replays and branches of those.
#pragma once

#include <sqlite3.h>

#include "common/store/rows.h"

typedef struct EpisodeId {
    char text[ID_SIZE];
} EpisodeId;

// Set `participant` and `store` in a zeroed one. Release it with array_free on `episodes`.
typedef struct Withdrawal {
    char participant[NAME_SIZE];
    const char *store;
    Array(EpisodeId) episodes; // all that have been found
    size_t found;              // by the latest pass
} Withdrawal;

bool withdrawal_has(const Withdrawal *withdrawal, const char *episode_id);
// Does nothing if it has that one.
void withdrawal_add(Withdrawal *withdrawal, const char *episode_id);

// Whether the episode's player has withdrawn from a study of this store's. Fails only if the store
// cannot be read.
bool withdrawal_bars(sqlite3 *database, const EpisodeRow *episode, bool *is_barred, Error *error);

// The other two are for the store's writer.

// One pass, inside a transaction. It leaves the episodes that are still recording, so repeat it
// until it finds none.
bool withdrawal_erase(sqlite3 *database, Withdrawal *withdrawal, Error *error);

// Writes the database anew and empties its log, so that neither keeps bytes of a deleted row. Call
// it outside any transaction.
bool withdrawal_scrub(sqlite3 *database, Error *error);
