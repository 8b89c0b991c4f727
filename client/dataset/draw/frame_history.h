// A frame's row with those just before it, for what an overlay keeps lit for a while.
#pragma once

#include "client/play/task_overlay.h"
#include "common/store/episode_rows.h"

#define FRAME_HISTORY_MAX 10

// It starts zeroed, and serves one episode.
typedef struct FrameHistory {
    FrameView now;                    // lasts until the next seek
    FrameRow rows[FRAME_HISTORY_MAX]; // by age, so the frame's own is first
    int count;
    TaskValues task;        // after the frame
    FrameCursor cursors[2]; // for even and odd chunks, since the rows may lie in two
} FrameHistory;

// Goes back no further than `first_frame`.
bool frame_history_seek(FrameHistory *history, const Episode *episode, int32_t first_frame,
                        int32_t sim_frame, Error *error);
// Borrows both.
TaskOverlay frame_history_task_overlay(const FrameHistory *history, const EpisodeRow *episode);
void frame_history_free(FrameHistory *history);
