#include <math.h>

#include "client/dataset/binding/binding.h"
#include "client/dataset/check/check.h"
#include "client/dataset/draw/frame_images.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/export/event_json.h"

LoadedEpisode *binding_episode_read(const Source *source, const char *episode_id, Error *error)
{
    C_LOCALE_SCOPE;
    LoadedEpisode *loaded = memory_new(1, sizeof *loaded);
    if (source_read(source, episode_id, loaded))
        check_rows(loaded);
    if (loaded_episode_is_valid(loaded, ERROR_FAILED, error))
        return loaded;
    binding_episode_free(loaded);
    return NULL;
}

void binding_episode_free(LoadedEpisode *loaded)
{
    loaded_episode_free(loaded);
    free(loaded);
}

// Rows

size_t binding_episode_row_count(const LoadedEpisode *loaded)
{
    return loaded->episode.rows.frames.count + 1;
}

static BindingFrame start_row(const Episode *episode)
{
    BindingFrame row = {0};
    ScenePlayback *playback = scene_playback_create(episode, &(Error){0});
    if (!playback) {
        for (size_t i = 0; i < STATE_FEATURES; i++)
            row.state[i] = NAN;
        return row;
    }
    FrameRow start = scene_playback_start_row(playback);
    features_of_state(&start, row.state);
    scene_playback_destroy(playback);
    return row;
}

void binding_episode_rows(const LoadedEpisode *loaded, BindingFrame *rows)
{
    const Episode *episode = &loaded->episode;
    *rows++ = start_row(episode);
    array_for_each (frame, &episode->rows.frames) {
        BindingFrame *row = rows++;
        *row = (BindingFrame){
            .reward = episode_is_foreign(&episode->row) ? NAN : frame->reward,
            .filled = frame->filled,
            .collision = frame->collision,
            .cut = frame->cut,
            .steered = frame->steered,
        };
        features_of_state(frame, row->state);
        features_of_action(frame->action, row->action);
        features_of_action(frame_applied_action(frame), row->applied_action);
    }
}

void binding_episode_events(const LoadedEpisode *loaded, int32_t first_frame, int32_t last_frame,
                            Bytes *text)
{
    C_LOCALE_SCOPE;
    event_json_list(text, &loaded->episode, first_frame, last_frame);
}

void binding_bytes_free(Bytes *bytes)
{
    array_free(bytes);
}

// Images

// Returns where the next image goes.
static void *put_pixels(void *to, const void *pixels, size_t size)
{
    return to ? (uint8_t *)memcpy(to, pixels, size) + size : NULL;
}

static bool put_picture(void *context, const FrameImage *picture, Error *error)
{
    (void)error;
    BindingImages *next = context;
    const Image *image = &picture->image;
    size_t pixels = (size_t)image->width * (size_t)image->height;
    next->rgb = put_pixels(next->rgb, image->rgb, 3 * pixels);
    next->depth = put_pixels(next->depth, image->depth, pixels * sizeof *image->depth);
    next->segments = put_pixels(next->segments, image->segments, pixels * sizeof *image->segments);
    return true;
}

bool binding_episode_images(const LoadedEpisode *loaded, const CaptureSettings *settings,
                            const int32_t *sim_frames, size_t count, const BindingImages *images,
                            Error *error)
{
    C_LOCALE_SCOPE;
    const EpisodeRow *row = &loaded->episode.row;
    for (size_t i = 0; i < count; i++)
        if (sim_frames[i] < SCENE_PLAYBACK_START || sim_frames[i] >= row->frame_count)
            return error_failed(error, "%s has no frame %d", row->episode_id, sim_frames[i]);
    BindingImages next = *images;
    ImageRequest request = {
        .loaded = loaded,
        .settings = *settings,
        .sensors = images->segments ? SENSOR_BIT(SENSOR_SEGMENTATION) : 0,
        .omit_pngs = true,
        .frames = sim_frames,
        .frame_count = count,
        .context = &next,
        .take = put_picture,
    };
    return frame_images_run_serially(&request, error);
}
