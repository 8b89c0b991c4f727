#include "client/play/watch/episode_cursor.h"

#include "client/dataset/check/check.h"
#include "client/dataset/draw/match_overlay.h"
#include "common/image/png_decoder.h"
#include "common/store/layout.h"

bool episode_cursor_load(EpisodeCursor *cursor, const Source *source, const char *name)
{
    episode_cursor_free(cursor);
    LoadedEpisode *loaded = &cursor->loaded;
    const Episode *episode = &loaded->episode;
    source_read(source, name, loaded);
    check_rows(loaded);
    if (!loaded_episode_is_valid(loaded, loaded->was_read ? ERROR_FAILED : ERROR_INPUT,
                                 &cursor->fault))
        return false;
    if (episode->row.frame_count == 0)
        return error_failed(&cursor->fault, "%s has no frames to show", name);
    return episode_cursor_prepare(cursor);
}

bool episode_cursor_prepare(EpisodeCursor *cursor)
{
    const Episode *episode = &cursor->loaded.episode;
    if (!panel_init(&cursor->panel, episode, (FrameRange){0, episode->row.frame_count},
                    &cursor->fault) ||
        !player_starts_with_health(episode, &cursor->starts_with_health, &cursor->fault))
        return false;
    cursor->next_frame.episode = episode;
    cursor->image_frame = -1;
    if (episode_is_foreign(&episode->row))
        return true;
    cursor->scene_playback = scene_playback_create(episode, &cursor->fault);
    cursor->next_scene_playback =
        cursor->scene_playback ? scene_playback_create(episode, &cursor->fault) : NULL;
    return cursor->next_scene_playback != NULL;
}

void episode_cursor_free(EpisodeCursor *cursor)
{
    scene_playback_destroy(cursor->scene_playback);
    scene_playback_destroy(cursor->next_scene_playback);
    scene_free(&cursor->scratch);
    panel_free(&cursor->panel);
    frame_cursor_free(&cursor->next_frame);
    loaded_episode_free(&cursor->loaded);
    image_free(&cursor->image);
    array_free(&cursor->file);
    *cursor = (EpisodeCursor){0};
}

bool episode_cursor_seek(EpisodeCursor *cursor, double frame, bool needs_next,
                         InterpolatedView *view)
{
    Error *fault = &cursor->fault;
    int32_t before = (int32_t)frame,
            after = MIN(before + 1, cursor->loaded.episode.row.frame_count - 1);
    FrameView next;
    if (!panel_seek(&cursor->panel, before, fault) ||
        !frame_cursor_seek(&cursor->next_frame, after, &next, fault))
        return false;
    Camera eye = pawn_camera(&cursor->panel.history.rows[0].state);
    Camera next_eye = pawn_camera(&next.frame->state);
    *view = (InterpolatedView){.camera = camera_interpolate(eye, next_eye, frame - before)};
    if (!cursor->scene_playback)
        return true;
    const Scene *from = scene_playback_seek(cursor->scene_playback, before, fault);
    // Scrubbing and stepping stop on whole frames, which need only one seek.
    const Scene *to = from && (frame > before || needs_next)
                          ? scene_playback_seek(cursor->next_scene_playback, after, fault)
                          : from;
    if (!to)
        return false;
    view->scene = scene_interpolate(from, to, frame - before, &cursor->scratch);
    view->from = (WorldMoment){from, eye};
    view->to = (WorldMoment){to, to == from ? eye : next_eye};
    return true;
}

static bool load_sensor(EpisodeCursor *cursor, Sensor sensor)
{
    Image *image = &cursor->image;
    Error *fault = &cursor->image_fault;
    ImageName name = layout_image_name(sensor, cursor->image_frame);
    size_t max_bytes = png_file_max_bytes(image->width, image->height);
    bool (*decode)(Span, Image *, Error *) =
        sensor == SENSOR_RGB ? png_decode_rgb : png_decode_depth;
    return (loaded_episode_load_file(&cursor->loaded, name.text, max_bytes, &cursor->file, fault) &&
            decode(bytes_span(&cursor->file), image, fault)) ||
           error_failed(fault, "%s %s", name.text, fault->message);
}

const Image *episode_cursor_image(EpisodeCursor *cursor, int32_t sim_frame)
{
    CaptureSettings capture = cursor->loaded.episode.row.setup.capture;
    if (capture.every == 0 || !cursor->loaded.folder.text[0]) {
        error_set(&cursor->image_fault, ERROR_FAILED,
                  "This episode has no images here. None can be drawn, because another engine "
                  "recorded it.");
        return NULL;
    }
    if (!cursor->image.rgb)
        cursor->image = image_create(capture.width, capture.height);
    int32_t wanted = sim_frame - sim_frame % capture.every;
    if (wanted != cursor->image_frame) {
        cursor->image_frame = wanted;
        cursor->image_fault = (Error){0};
        if (load_sensor(cursor, SENSOR_RGB))
            load_sensor(cursor, SENSOR_DEPTH);
    }
    return cursor->image_fault.kind == ERROR_NONE ? &cursor->image : NULL;
}
