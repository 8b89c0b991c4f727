#include "client/dataset/binding/binding.h"
#include "client/dataset/check/check.h"
#include "client/dataset/draw/frame_images.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/export/event_json.h"

// The stored images and their hashes are then of another look, so every picture is drawn.
static void keep_look(Episode *episode, int32_t render_version)
{
    if (episode->row.spec.render_version == render_version)
        return;
    episode->row.spec.render_version = render_version;
    episode->rows.captures.count = 0;
}

LoadedEpisode *binding_episode_read(const Source *source, const char *episode_id,
                                    int32_t render_version, Error *error)
{
    C_LOCALE_SCOPE;
    LoadedEpisode *loaded = memory_new(1, sizeof *loaded);
    if (source_read(source, episode_id, loaded))
        check_rows(loaded);
    if (loaded_episode_is_valid(loaded, ERROR_FAILED, error)) {
        keep_look(&loaded->episode, render_version);
        return loaded;
    }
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
    const RowBatch *rows = &loaded->episode.rows;
    size_t first = ROWS_LOWER_BOUND(&rows->events, first_frame);
    Bytes items = {0};
    event_json_add_items(&items, rows->events.items + first,
                         ROWS_LOWER_BOUND(&rows->events, last_frame + 1) - first);
    array_push(text, '[');
    bytes_append(text, items.items, items.count);
    array_push(text, ']');
    array_free(&items);
}

void binding_bytes_free(Bytes *bytes)
{
    array_free(bytes);
}

// Images

static bool put_picture(void *context, const FrameImage *picture, Error *error)
{
    (void)error;
    uint8_t **next = context;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!next[sensor])
            continue;
        size_t size = image_sensor_bytes(&picture->image, sensor);
        memcpy(next[sensor], picture->image.pixels[sensor], size);
        next[sensor] += size;
    }
    return true;
}

bool binding_episode_images(const LoadedEpisode *loaded, const CaptureSettings *settings,
                            const int32_t *sim_frames, size_t count, void *const *buffers,
                            Error *error)
{
    C_LOCALE_SCOPE;
    const EpisodeRow *row = &loaded->episode.row;
    for (size_t i = 0; i < count; i++)
        if (sim_frames[i] < SCENE_PLAYBACK_START || sim_frames[i] >= row->frame_count)
            return error_failed(error, "%s has no frame %d", row->episode_id, sim_frames[i]);
    uint8_t *next[SENSOR_COUNT];
    SensorSet sensors = 0;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        next[sensor] = buffers[sensor];
        sensors |= buffers[sensor] ? SENSOR_BIT(sensor) : 0;
    }
    ImageRequest request = {
        .loaded = loaded,
        .settings = *settings,
        .sensors = sensors,
        .omit_files = true,
        .frames = sim_frames,
        .frame_count = count,
        .context = next,
        .take = put_picture,
    };
    return frame_images_run_serially(&request, NULL, NULL, error);
}
