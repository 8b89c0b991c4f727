// The strip under a video's pictures: a frame's inputs, the latest events, and a timeline.
#pragma once

#include "client/dataset/draw/frame_history.h"
#include "common/image/overlay.h"

// In dots.
#define PANEL_WIDTH 640
#define PANEL_HEIGHT 88
#define PANEL_MARGIN 8
#define PANEL_TIMELINE_WIDTH (PANEL_WIDTH - 2 * PANEL_MARGIN)

#define PANEL_BACKGROUND ((Rgba8){18, 21, 27, 255})
#define PANEL_TEXT ((Rgba8){232, 236, 242, 255})

#define PANEL_EVENT_LINES 5

typedef struct PanelEvent {
    int32_t sim_frame;
    char text[160];
} PanelEvent;

// One thread may use it at a time. It shows nothing from outside its range.
typedef struct Panel {
    const Episode *episode;
    FrameRange range;
    double look_range; // the look input that reaches the edge of its pad
    // A bit for each that is lit within that column's frames.
    uint8_t indicators[PANEL_TIMELINE_WIDTH];
    Array(int32_t) event_chunks; // those that have an event in the range, rising

    FrameHistory history;                 // of the frame that it is at
    PanelEvent events[PANEL_EVENT_LINES]; // the latest up to that frame, newest first
    int event_count;
    int32_t events_frame; // that frame, or -1
    FrameCursor event_cursor;
} Panel;

// Borrows the episode, and reads the range, whose rows have been checked. Free it in any case.
bool panel_init(Panel *panel, const Episode *episode, FrameRange range, Error *error);
void panel_free(Panel *panel);

// Goes to a frame of the range. They may come in any order.
bool panel_seek(Panel *panel, int32_t sim_frame, Error *error);

// Draws the frame that it is at. Covers PANEL_WIDTH by PANEL_HEIGHT dots.
void panel_draw(const Panel *panel, const Overlay *overlay);
