// An open episode: what is small in memory, and a source for the rows that grow with its length.
#pragma once

#include "common/base/sha256.h"
#include "common/model/rows.h"
#include "common/scene/asset.h"
#include "common/store/row_source.h"

typedef struct Episode {
    EpisodeRow row;
    RowSource *source;        // owned. Read its rows with episode_rows.h.
    InfluenceRows influences; // of its match, up to the episode's end
    Bytes scene;              // encoded; empty if the episode is foreign
    AssetSet assets;          // that its world asked for
} Episode;

// Leaves it zeroed.
void episode_free(Episode *episode);

// Whether pawns joined its world, as they do in a match.
bool episode_is_shared(const Episode *episode);

// Whether the source of any of its scripts has one of the words, which end with NULL.
bool episode_scripts_mention(const Episode *episode, const char *const *words);

// What an episode's row, and above all its `settings`, says about how its actions were chosen.

// For how many frames its player repeated each action: 1 unless the settings have a `frame_skip`.
int32_t episode_frame_skip(const EpisodeRow *row);

// Whether it is a study's attempt that closed no real round, or a copy that says it is of one.
bool episode_is_uncounted(const EpisodeRow *row);

// Writes settings that hold only those two facts, for a replay or an anonymous copy, which may
// travel without the original. They may be the original's own.
void episode_settings_for_copy(const EpisodeRow *original, char settings[SETTINGS_SIZE]);
