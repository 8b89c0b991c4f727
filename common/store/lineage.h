// Decides whether an episode holds the actions of a participant who has withdrawn: it is theirs, or
// a replay or a branch that descends from theirs. docs/reference/studies.md says what a store keeps
// for this.
//
// An episode's parent decides wherever the store knows that parent, stored or deleted. Only without
// one do the actions decide, by their fingerprint .
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/base/sha256.h"
#include "common/model/rows.h"
#include "common/store/episode.h"
#include "common/store/statement.h"

// A stored or a deleted episode.
typedef struct LineageRow {
    int64_t episode_key;
    char episode_id[ID_SIZE], parent_episode_id[ID_SIZE];
    char client_name[NAME_SIZE], scenario[NAME_SIZE];
    Mode mode;
    int64_t seed;
    int32_t branch_frame;
    bool is_recording, is_deleted;
    Sha256Text fingerprint; // may be empty for a stored one
} LineageRow;

typedef Array(LineageRow) LineageRows;

typedef enum Withdrawn {
    WITHDRAWN_NO,
    WITHDRAWN_YES,
    WITHDRAWN_UNLESS_PARENT_IS_KNOWN, // it looks so, and the store does not know its parent
} Withdrawn;

// All of these fail only if the store cannot be read or written. Call them inside a transaction.

// If nobody has, no check below finds anything.
bool lineage_has_withdrawals(sqlite3 *database, bool *has, Error *error);

// For an episode from outside the store.
bool lineage_check_episode(sqlite3 *database, const Episode *episode, Withdrawn *verdict,
                           Error *error);

// For an episode of which only the id is left.
bool lineage_check_id(sqlite3 *database, const char *episode_id, bool *is_withdrawn, Error *error);

// The same for a folder in STORE/orphaned. A crash can leave one whose episode never had a row, so
// this also takes an unknown id that fits the seed and time of a withdrawn participant's round.
bool lineage_check_orphan(sqlite3 *database, const char *episode_id, bool *is_withdrawn,
                          Error *error);

// Adds withdrawn participants' episodes to `found`, and keeps their digests. It may miss a
// descendant of one that it finds, so repeat it until it finds none.
bool lineage_find_withdrawn(sqlite3 *database, LineageRows *found, Error *error);

// Removes what the store keeps of a deleted episode, other than those digests.
bool lineage_forget(sqlite3 *database, const LineageRow *row, Error *error);

// Call it after deleting rows of `episodes`, and before deleting their frames.
bool lineage_fingerprint_deleted(sqlite3 *database, Error *error);

// A digest of an episode's first actions, by which a replay or a branch of it is recognised when
// nothing names it as the parent. It covers little, because actions can be guessed from a digest.
//
// It covers the frames up to the action's FINGERPRINT_CHANGES-th change. An episode with fewer
// changes could begin like anyone's, so its fingerprint covers its seed and all of its frames.

// Stores keep fingerprints, so neither this nor the digest's layout may change.
#define FINGERPRINT_CHANGES 16

// Empty if there are no frames.
bool fingerprint_of_episode(const Episode *episode, Sha256Text *result, Error *error);

bool fingerprint_of_stored(sqlite3 *database, int64_t episode_key, int64_t seed, Sha256Text *result,
                           Error *error);
