#include "client/dataset/draw/image_cursor.h"

static bool ensure_playback(const Episode *episode, ScenePlayback **playback, Error *error)
{
    if (!*playback)
        *playback = scene_playback_create(episode, error);
    return *playback != NULL;
}

static const Scene *seek(const Episode *episode, ScenePlayback **playback, int32_t sim_frame,
                         Error *error)
{
    return ensure_playback(episode, playback, error)
               ? scene_playback_seek(*playback, sim_frame, error)
               : NULL;
}

bool image_cursor_moment(ImageCursor *cursor, int32_t sim_frame, const PawnState *pawn,
                         bool with_velocities, PawnMoment *moment, Error *error)
{
    const Episode *episode = cursor->frames.episode;
    *moment =
        (PawnMoment){seek(episode, &cursor->playback, sim_frame, error), *pawn, episode->row.pawn};
    if (!moment->scene || !with_velocities)
        return moment->scene != NULL;
    moment->velocity_of = velocity_since_previous_frame;
    if (ensure_playback(episode, &cursor->previous_playback, error))
        moment->velocity_context =
            scene_playback_seek_previous(cursor->previous_playback, sim_frame, error);
    return moment->velocity_context != NULL;
}

bool image_cursor_later_moment(ImageCursor *cursor, int32_t sim_frame, int32_t stride,
                               PawnMoment *later, Error *error)
{
    const Episode *episode = cursor->frames.episode;
    *later = (PawnMoment){.pawn_id = episode->row.pawn};
    if (stride >= episode->row.frame_count - sim_frame)
        return true;
    cursor->later_frames.episode = episode;
    for (int32_t frame = sim_frame + 1; frame <= sim_frame + stride; frame++) {
        FrameView view;
        if (!frame_cursor_seek(&cursor->later_frames, frame, &view, error))
            return false;
        if (view.frame->cut)
            return true;
        later->pawn = view.frame->state;
    }
    later->scene = seek(episode, &cursor->later_playback, sim_frame + stride, error);
    return later->scene != NULL;
}

static size_t playback_bytes(const ScenePlayback *playback)
{
    return playback ? scene_playback_bytes(playback) : 0;
}

size_t image_cursor_bytes(const ImageCursor *cursor)
{
    return frame_cursor_bytes(&cursor->frames) + frame_cursor_bytes(&cursor->later_frames) +
           playback_bytes(cursor->playback) + playback_bytes(cursor->previous_playback) +
           playback_bytes(cursor->later_playback);
}

void image_cursor_free(ImageCursor *cursor)
{
    frame_cursor_free(&cursor->frames);
    frame_cursor_free(&cursor->later_frames);
    scene_playback_destroy(cursor->playback);
    scene_playback_destroy(cursor->previous_playback);
    scene_playback_destroy(cursor->later_playback);
    *cursor = (ImageCursor){0};
}
