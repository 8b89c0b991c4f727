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

// Makes it an episode without images.
void episode_forget_images(Episode *episode);

// Takes its capture rows as they now are, at these settings, and sets the totals to match.
void episode_set_images(Episode *episode, CaptureSettings settings);

// Covers what was played: the row, frames, events, actors, influences and scene. It leaves out the
// images, which are derived and can be drawn anew, and the store's key. So it is the same wherever
// the episode has been copied to.
Sha256Text episode_digest(const Episode *episode);

// Whether the two have the same digest.
bool episode_is_same(const Episode *a, const Episode *b);

// Covers what the digest leaves out: the images' settings, version and rows.
uint64_t episode_images_hash(const Episode *episode);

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
