// The EPISODES of a command: ids, `last`, --all or --where.
#pragma once

#include "client/cli/command.h"
#include "client/dataset/read/source.h"

typedef struct Selection {
    bool all;
    const char *where;
    Option table[3];
    StringList episode_ids; // each once
} Selection;

// Clears the selection, and returns the table that fills it.
const Option *selection_table(Selection *selection);

// Whether the call chooses episodes at all. Its first argument is the store.
bool selection_is_given(const Selection *selection, const Command *call);

// Fails unless the call chooses episodes in exactly one way, from a store that can be read.
bool selection_check(const Selection *selection, const Command *call, Error *error);

// Fills in `episode_ids`. --all and --where pass over episodes that are still recording.
bool selection_resolve(Selection *selection, const Command *call, Error *error);

// For a command whose episodes, if it names any, start at argument `first_name`. It chooses all if
// the call chooses none, and fails if the call chooses in two ways. The filter borrows from the
// call.
bool selection_filter(const Selection *selection, const Command *call, size_t first_name,
                      EpisodeFilter *filter, Error *error);

// The table entry of a command that takes --where alone.
#define WHERE_OPTION(filter)                                                                       \
    {                                                                                              \
        "--where", "CONDITION", "only episodes that meet a SQL condition", .text = &(filter).where \
    }

void selection_free(Selection *selection);
