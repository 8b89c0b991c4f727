// The text overlay of a match's video: over each view, and in the strip below them.
#pragma once

#include "client/dataset/draw/panel.h"

// In dots.
#define MATCH_STRIP_WIDTH 620
#define MATCH_STRIP_HEIGHT 48

typedef struct Kill {
    int32_t world_frame;
    PawnId killer, victim;
    int32_t team; // the killer's
} Kill;

typedef Array(Kill) Kills;

// In order of frame. The caller frees them.
Kills kills_of(const Episode *players, size_t count);

// "pawn 3  team 1  health 75", with the parts that the episode has.
typedef struct PlayerLabel {
    char text[64];
} PlayerLabel;

PlayerLabel player_label(const Episode *player, int32_t sim_frame);

// The frame may be before the episode or after it.
void match_overlay_draw_view(const Overlay *overlay, Rect view, const Episode *player,
                             int32_t sim_frame);

// Covers MATCH_STRIP_WIDTH by MATCH_STRIP_HEIGHT dots.
void match_overlay_draw_strip(const Overlay *overlay, const char *match_id, const Kills *kills,
                              int32_t world_frame);
