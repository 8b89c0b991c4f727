// Rebuilds an episode's scene at any frame from the stored states, without simulating.
#pragma once

#include "common/render/renderer.h"
#include "common/store/episode_rows.h"

// In place of a frame: the state before frame 0.
#define SCENE_PLAYBACK_START (-1)

// One thread may use it at a time. A call fails if rows cannot be read, or if an actor's row does
// not fit the scene. The playback can still be used afterwards.
typedef struct ScenePlayback ScenePlayback;

// Borrows the episode. Fails, saying why, if it is foreign.
ScenePlayback *scene_playback_create(const Episode *episode, Error *error);
void scene_playback_destroy(ScenePlayback *playback);

// The memory that it holds now, apart from its own renderer's.
size_t scene_playback_bytes(const ScenePlayback *playback);

// The scene before any row.
const Scene *scene_playback_built(const ScenePlayback *playback);

// Frames may come in any order, but rising ones are cheapest. The scene lasts until the next call.
// Returns NULL on failure.
const Scene *scene_playback_seek(ScenePlayback *playback, int32_t sim_frame, Error *error);
// The same by the match's clock, where -1 is the scene as it was built.
const Scene *scene_playback_seek_world(ScenePlayback *playback, int32_t world_frame, Error *error);
// The scene one frame earlier, for velocities. Nothing moves in the starting state, so for that it
// is the same scene.
const Scene *scene_playback_seek_previous(ScenePlayback *playback, int32_t sim_frame, Error *error);

// The state before frame 0 as a row, whose action is zero. It reads no rows.
FrameRow scene_playback_start_row(const ScenePlayback *playback);

// Draws the pawn's view at the image's size.
bool scene_playback_draw(ScenePlayback *playback, int32_t sim_frame, Image *image, Error *error);
