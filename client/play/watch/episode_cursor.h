// One stored episode, ready to be shown at any frame.
#pragma once

#include "client/dataset/draw/panel.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/read/source.h"
#include "client/play/interpolation.h"

// It starts zeroed, and must not move in memory.
typedef struct EpisodeCursor {
    LoadedEpisode loaded;
    Error fault; // unless its kind is ERROR_NONE, there is nothing to show
    Panel panel; // its history has the row of the frame that was last sought
    bool starts_with_health;
    FrameCursor next_frame;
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
// Its second step, for an episode that is in `loaded` and has passed check_rows.
bool episode_cursor_prepare(EpisodeCursor *cursor);
void episode_cursor_free(EpisodeCursor *cursor);

// Goes to a frame, or part of the way to the next, and gives the pawn's eye and the scene there.
// The scene is NULL for a foreign episode, and is valid until the next call. Returns false, and
// sets `fault`, if the rows can no longer be read. With `needs_next`, the view of a whole frame
// has the next one as its `to`.
bool episode_cursor_seek(EpisodeCursor *cursor, double frame, bool needs_next,
                         InterpolatedView *view);

// The latest stored image at or before the frame. Returns NULL, and sets `image_fault`, if there is
// none or it cannot be read.
const Image *episode_cursor_image(EpisodeCursor *cursor, int32_t sim_frame);
