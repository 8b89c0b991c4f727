// All that a store holds of one episode, apart from its image files.
#pragma once

#include "common/base/sha256.h"
#include "common/model/rows.h"
#include "common/scene/asset.h"
#include "common/store/row_source.h"

// What one episode may hold when it comes from outside. The frames are four hours.
#define EPISODE_FRAMES_MAX 432000

typedef struct Episode {
    EpisodeRow row;
    RowSource *source; // owned. Read its rows with episode_rows.h.
    // TRANSITION: only `rows.influences`, which cover the match up to the episode's end, will stay.
    RowBatch rows;
    Bytes scene;     // encoded; empty if the episode is foreign
    AssetSet assets; // that its world asked for
} Episode;

// Leaves it zeroed.
void episode_free(Episode *episode);

// Returns NULL if no image was due at the frame.
const CaptureRow *episode_find_capture(const Episode *episode, int32_t sim_frame);

// Whether pawns joined its world, as they do in a match.
bool episode_is_shared(const Episode *episode);

// What an episode's row, and above all its `settings`, says about how its actions were chosen.

// For how many frames its player repeated each action: 1 unless the settings have a `frame_skip`.
int32_t episode_frame_skip(const EpisodeRow *row);

// Whether it is a study's attempt that closed no real round, or a copy that says it is of one.
bool episode_is_uncounted(const EpisodeRow *row);

// Writes settings that hold only those two facts, for a replay or an anonymous copy, which may
// travel without the original. They may be the original's own.
void episode_settings_for_copy(const EpisodeRow *original, char settings[SETTINGS_SIZE]);
