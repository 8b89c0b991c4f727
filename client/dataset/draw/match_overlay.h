// The text overlay of a match's video: over each view, and in the strip below them.
#pragma once

#include "client/dataset/draw/panel.h"

// In dots.
#define MATCH_STRIP_WIDTH 620
#define MATCH_STRIP_HEIGHT 48

#define KILL_FEED_LINES 4

typedef struct Kill {
    int32_t world_frame;
    PawnId killer, victim;
    int32_t team; // the killer's
} Kill;

// The kills so far. A zeroed one is empty.
typedef struct KillFeed {
    int64_t count;
    Kill latest[KILL_FEED_LINES]; // a ring: kill n is at n % KILL_FEED_LINES
} KillFeed;

// Adds the player's kills in that frame.
void kill_feed_add_frame(KillFeed *feed, const EpisodeRow *player, const FrameView *view);
void kill_feed_append(KillFeed *feed, const KillFeed *later);

// Whether the pawn has health in its first frame, so that a health of 0 is worth showing.
bool player_starts_with_health(const Episode *player, bool *has_health, Error *error);

// "pawn 3  team 1  health 75", with the parts that the episode has.
typedef struct PlayerLabel {
    char text[64];
} PlayerLabel;

// The frame is NULL if the player is absent.
PlayerLabel player_label(const EpisodeRow *player, const FrameRow *frame, bool starts_with_health);

// The history is NULL if the frame is before the episode or after it.
void match_overlay_draw_view(const Overlay *overlay, Rect view, const EpisodeRow *player,
                             bool starts_with_health, int32_t sim_frame,
                             const FrameHistory *history);

// Covers MATCH_STRIP_WIDTH by MATCH_STRIP_HEIGHT dots. `since_frame` is the world frame that the
// feed starts at, or 0 if it has all of the match's kills.
void match_overlay_draw_strip(const Overlay *overlay, const char *match_id, const KillFeed *kills,
                              int32_t since_frame, int32_t world_frame);
