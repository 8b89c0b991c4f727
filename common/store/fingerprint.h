// A digest of an episode's first actions, by which a replay or a branch of it is recognised when
// nothing names it as the parent. It covers little, because actions can be guessed from a digest.
//
// It covers the frames up to the action's FINGERPRINT_CHANGES-th change. An episode with fewer
// changes could begin like anyone's, so its fingerprint covers its seed and all of its frames.
#pragma once

#include <sqlite3.h>

#include "common/base/error.h"
#include "common/base/sha256.h"
#include "common/model/rows.h"

// Stores keep fingerprints, so neither this nor the digest's layout may change.
#define FINGERPRINT_CHANGES 16

// Empty if there are no frames.
Sha256Text fingerprint_of_frames(int64_t seed, const FrameRows *frames);

bool fingerprint_of_stored(sqlite3 *database, int64_t episode_key, int64_t seed, Sha256Text *result,
                           Error *error);
