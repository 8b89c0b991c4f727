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
