// The flags that put a player in a shared match or a branch: --match, --match-size and --from.
#pragma once

#include "client/lib/simtrace.h"
#include "common/model/rows.h"
#include "proto/control/scenario_options.h"

typedef struct MatchOptions {
    const char *name, *from;
    int64_t size;
    char parent_id[ID_SIZE];
    Option table[4];
} MatchOptions;

// Clears the options, and returns the table that fills them.
const Option *match_options_table(MatchOptions *options);

// Sets the join's members for a match or a branch, which borrow from the options. `store` is where
// the parent is looked up, or NULL if there is only a server.
bool match_options_apply(MatchOptions *options, const ScenarioOptions *scenario, const char *store,
                         SimtraceJoinOptions *join, Error *error);
