// One stored episode, ready to be shown at any frame.
#pragma once

#include "client/dataset/draw/panel.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/read/source.h"

// It starts zeroed, and must not move in memory.
typedef struct EpisodeCursor {
    LoadedEpisode loaded;
    Error fault; // unless its kind is ERROR_NONE, there is nothing to show
    Panel panel;
    ScenePlayback *scene_playback;      // NULL for a foreign episode, which has only its own images
    ScenePlayback *next_scene_playback; // a frame ahead, so that neither has to go back
    Scene scratch;

    Image image;
    int32_t image_frame; // -1 for none
    Error image_fault;
    Bytes file;
} EpisodeCursor;

// Replaces the cursor's episode. Returns false, and sets `fault`, if it cannot be shown.
bool episode_cursor_load(EpisodeCursor *cursor, const Source *source, const char *name);
void episode_cursor_free(EpisodeCursor *cursor);

// The pawn's eye at a frame, or part of the way to the next.
Camera episode_cursor_camera(const EpisodeCursor *cursor, double frame);

// Likewise the scene, which is valid until the next call. `scene_playback` must not be NULL.
const Scene *episode_cursor_scene(EpisodeCursor *cursor, double frame);

// The latest stored image at or before the frame. Returns NULL, and sets `image_fault`, if there is
// none or it cannot be read.
const Image *episode_cursor_image(EpisodeCursor *cursor, int32_t sim_frame);
