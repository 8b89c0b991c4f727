// What an episode's row, and above all its `settings`, says about how its actions were chosen.
#pragma once

#include "common/model/rows.h"

// For how many frames its player repeated each action: 1 unless the settings have a `frame_skip`.
int32_t episode_frame_skip(const EpisodeRow *row);

// Whether it is a study's attempt that closed no real round, or a copy that says it is of one.
bool episode_is_uncounted(const EpisodeRow *row);

// Writes settings that hold only those two facts, for a replay or an anonymous copy, which may
// travel without the original. They may be the original's own.
void episode_settings_for_copy(const EpisodeRow *original, char settings[SETTINGS_SIZE]);
