// The EPISODES of a command: ids, `last`, --all or --where.
#pragma once

#include <sqlite3.h>

#include "client/cli/call.h"

typedef struct Selection {
    bool all;
    const char *where;
    Option table[3];
    Array(char *) episode_ids; // each once
} Selection;

// Clears the selection, and returns the table that fills it.
const Option *selection_table(Selection *selection);

// Whether the call chooses episodes at all. Its first argument is the store.
bool selection_is_given(const Selection *selection, const Call *call);

// Fails unless the call chooses episodes in exactly one way, from a store that can be read.
bool selection_check(const Selection *selection, const Call *call, Error *error);

// Fills in `episode_ids`. --all and --where pass over episodes that are still recording.
bool selection_resolve(Selection *selection, const Call *call, Error *error);

void selection_free(Selection *selection);
