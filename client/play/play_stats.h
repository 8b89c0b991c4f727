// How a person's episode was played: their controls and view, and the frame rate and the ping that
// they had meanwhile. These become its `settings`.
#pragma once

#include "client/play/input_settings.h"
#include "client/play/screen.h"
#include "common/model/rows.h"

// Zero it for each episode.
typedef struct PlayStats {
    int64_t
        display_frame_ns; // of the latest display frame, or 0 if the person was not playing then
    int64_t played_ns, reported_ns;
    int64_t display_frames;
    int64_t pings, ping_sum_ms;
    MouseMode mouse_mode; // MOUSE_ADJUSTED if it ever was
} PlayStats;

// Call it for each display frame. Returns whether the server should be told again.
bool play_stats_add_display_frame(PlayStats *stats, bool is_playing, int64_t now_ns, int ping_ms);

// Leaves out what has not been measured yet.
void play_stats_describe(const PlayStats *stats, const InputSettings *input_settings,
                         const Image *view, char settings[SETTINGS_SIZE]);
