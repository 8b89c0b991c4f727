// Rebuilds an episode's scene at any frame from the stored states, without simulating.
#pragma once

#include "common/base/error.h"
#include "common/image/image.h"
#include "common/scene/snapshot.h"
#include "common/store/episode.h"

// In place of a frame: the state before frame 0.
#define SCENE_PLAYBACK_START (-1)

// One thread may use it at a time.
typedef struct ScenePlayback ScenePlayback;

// Borrows the episode, which has passed check_rows. Fails, saying why, if it is foreign.
ScenePlayback *scene_playback_create(const Episode *episode, Error *error);
void scene_playback_destroy(ScenePlayback *playback);

// Frames may come in any order, but rising ones are cheapest. The scene lasts until the next call.
const Scene *scene_playback_seek(ScenePlayback *playback, int32_t sim_frame);

// The state before frame 0 as a row, whose action is zero.
FrameRow scene_playback_start_row(ScenePlayback *playback);

// Draws the pawn's view at the image's size.
void scene_playback_draw(ScenePlayback *playback, int32_t sim_frame, Image *image);
