// The strip under a video's pictures: a frame's inputs, the latest events, and a timeline.
#pragma once

#include "common/image/overlay.h"
#include "common/store/episode.h"

// In dots.
#define PANEL_WIDTH 640
#define PANEL_HEIGHT 88
#define PANEL_MARGIN 8
#define PANEL_TIMELINE_WIDTH (PANEL_WIDTH - 2 * PANEL_MARGIN)

#define PANEL_BACKGROUND ((Rgba8){18, 21, 27, 255})
#define PANEL_TEXT ((Rgba8){232, 236, 242, 255})

typedef struct Panel {
    const Episode *episode;
    double look_range; // the look input that reaches the edge of its pad
    uint8_t
        indicators[PANEL_TIMELINE_WIDTH]; // a bit for each that is lit within that column's frames
} Panel;

// Borrows the episode, which has passed check_rows.
Panel panel_create(const Episode *episode);

// Covers PANEL_WIDTH by PANEL_HEIGHT dots.
void panel_draw(const Panel *panel, const Overlay *overlay, int32_t sim_frame);
