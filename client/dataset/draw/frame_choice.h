// The frames that --frames FIRST:END asks to have drawn.
#pragma once

#include "common/store/row_source.h"

// A zeroed one means all frames.
typedef struct FrameChoice {
    const char *text; // as it was given, or NULL
    bool has_first, has_end;
    FrameRange range;
} FrameChoice;

// Fills in the rest from `text`.
bool frame_choice_parse(FrameChoice *choice, Error *error);

// The chosen part of `all`, which are the frames of the episode or match `name`. Fails if a chosen
// frame is not among them.
bool frame_choice_resolve(const FrameChoice *choice, FrameRange all, const char *name,
                          FrameRange *range, Error *error);
