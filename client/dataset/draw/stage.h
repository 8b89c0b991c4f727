// An episode's world, put back as it was at any frame from the stored states, without simulating.
#pragma once

#include "common/base/error.h"
#include "common/store/episode.h"

// In place of a frame: the state before frame 0.
#define STAGE_START (-1)

// One thread may use it at a time.
typedef struct Stage Stage;

// Borrows the episode, which has passed check_rows. Fails, saying why, if it is foreign.
Stage *stage_create(const Episode *episode, Error *error);
void stage_destroy(Stage *stage);

// Frames may come in any order, but rising ones are cheapest. The scene lasts until the next call.
const Scene *stage_seek(Stage *stage, int32_t sim_frame);

// The state before frame 0 as a row, whose action is zero.
FrameRow stage_start_row(Stage *stage);

// Draws the pawn's view at the image's size.
void stage_draw(Stage *stage, int32_t sim_frame, Image *image);
