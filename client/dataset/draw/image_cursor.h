// One thread's position in an episode, from which it gets the moments that an image is drawn from.
#pragma once

#include "client/dataset/draw/scene_playback.h"
#include "common/render/camera_placement.h"

// It starts zeroed, but for `frames.episode`. Each playback is NULL until it is needed.
typedef struct ImageCursor {
    FrameCursor frames;
    ScenePlayback *playback;

    ScenePlayback *previous_playback; // one frame behind, for velocities
    FrameCursor later_frames;         // these two are one stride ahead, for flow
    ScenePlayback *later_playback;
} ImageCursor;

// A moment lasts until the next call that gives one of its kind.

// The world at that frame, in which the pawn has that state.
bool image_cursor_moment(ImageCursor *cursor, int32_t sim_frame, const PawnState *pawn,
                         bool with_velocities, PawnMoment *moment, Error *error);
// The world `stride` frames after that one. Its scene is NULL if the episode ends before then, or
// if the pawn is teleported on the way.
bool image_cursor_later_moment(ImageCursor *cursor, int32_t sim_frame, int32_t stride,
                               PawnMoment *later, Error *error);

// The memory that it holds.
size_t image_cursor_bytes(const ImageCursor *cursor);
void image_cursor_free(ImageCursor *cursor);
