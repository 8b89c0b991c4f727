// Draws a pawn's task over its view, in the game, the viewers and videos: the instruction as a
// caption, the observations, and how the episode ended.
#pragma once

#include "client/play/episode_result.h"
#include "common/image/overlay.h"
#include "common/model/end_reason.h"
#include "common/model/observations.h"

// A zeroed one draws nothing. The pointers are borrowed.
typedef struct TaskOverlay {
    const ObservationSet *observations;
    const TaskValues *values;
    const char *goal; // the caption, if there is no instruction; may be NULL
    bool hides_instruction;
    int32_t health;       // listed with the observations, unless it is 0
    Ending ending;        // shown if it is the world's own
    EpisodeResult result; // shown in its place, if there is one
} TaskOverlay;

// Covers `width` by `height` of the overlay's dots.
void task_overlay_draw(const TaskOverlay *task, const Overlay *overlay, int width, int height);
