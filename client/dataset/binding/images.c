// Gives the images of some frames of an episode, and the names of their labels.
#include "client/dataset/binding/episode_cache.h"
#include "client/dataset/draw/label_names.h"
#include "client/util/json_text.h"
#include "common/base/clock.h"

typedef struct NamesRequest {
    CameraRig rig;
    Bytes *json;
} NamesRequest;

static bool read_label_names(EpisodeReader *reader, void *context, Error *error)
{
    const NamesRequest *request = context;
    const Episode *episode = &reader->loaded->episode;
    if (episode_is_foreign(&episode->row))
        return error_input(error, "%s has no labels, because another engine recorded it",
                           episode->row.episode_id);
    LabelNames names;
    if (!label_names_read(episode, (FrameRange){0}, &request->rig, &names, error))
        return false;
    json_t *both = json_pack("{so so}", "segments", names.segments, "classes", names.classes);
    request->json->count = 0;
    json_text_value(request->json, both);
    json_decref(both);
    return true;
}

bool binding_episode_label_names(EpisodeCache *cache, int32_t episode, const char *rig, Bytes *json,
                                 Error *error)
{
    C_LOCALE_SCOPE;
    NamesRequest request = {.json = json};
    return camera_rig_parse(rig, &request.rig, error) &&
           episode_cache_read(cache, episode, read_label_names, &request, error);
}

typedef struct ImageBuffers {
    ImageRequest request;
    void **buffers;
    Bytes *texts;
    size_t pictures_written;
} ImageBuffers;

static bool put_picture(void *context, const FrameImage *picture, Error *error)
{
    (void)error;
    ImageBuffers *images = context;
    void **buffers = images->buffers + (size_t)picture->camera_index * SENSOR_COUNT;
    size_t index = images->pictures_written++ / (size_t)images->request.rig->count;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!buffers[sensor])
            continue;
        Span data = image_sensor_data(&picture->image, sensor);
        if (SENSORS[sensor].shape == SENSOR_TEXT) {
            // An offset for now, because the texts move as they grow.
            ((uintptr_t *)buffers[sensor])[index] = images->texts->count;
            bytes_append(images->texts, data.data, data.size);
            array_push(images->texts, '\0');
        } else {
            memcpy((char *)buffers[sensor] + index * data.size, data.data, data.size);
        }
    }
    return true;
}

static void turn_offsets_into_addresses(const ImageBuffers *images)
{
    for (int i = 0; i < images->request.rig->count * SENSOR_COUNT; i++) {
        uintptr_t *places =
            SENSORS[i % SENSOR_COUNT].shape == SENSOR_TEXT ? images->buffers[i] : NULL;
        for (size_t frame = 0; places && frame < images->request.frame_count; frame++)
            places[frame] += (uintptr_t)images->texts->items;
    }
}

// Even with IMAGE_DECODED, it draws those that have no sound file.
static bool get_images(EpisodeReader *reader, ImageBuffers *images, ImageWay way, Error *error)
{
    images->pictures_written = images->texts->count = 0;
    images->request.always_draw = way == IMAGE_DRAWN;
    return frame_images_run_serially(&images->request, &reader->cursor, reader->renderer, error);
}

static bool has_two_ways(const ImageRequest *request)
{
    const EpisodeRow *row = &request->loaded->episode.row;
    CaptureSettings recorded = row->setup.capture;
    return !episode_is_foreign(row) && request->frame_count > 0 &&
           request->sensors & SENSORS_STORED && recorded.every > 0 &&
           recorded.width == request->settings.width && recorded.height == request->settings.height;
}

// Both ways check the recorded pixel hash, and each falls back on the other. So the timing decides
// neither the pixels nor whether the read fails.
static bool get_images_the_quicker_way(EpisodeReader *reader, ImageBuffers *images, Error *error)
{
    ImageWay way = image_times_choose(&reader->image_times);
    int64_t start_ns = clock_now_ns();
    bool ok = (way == IMAGE_DRAWN && get_images(reader, images, IMAGE_DRAWN, &(Error){0})) ||
              get_images(reader, images, IMAGE_DECODED, error);
    image_times_add(&reader->image_times, way,
                    (clock_now_ns() - start_ns) / (int64_t)images->request.frame_count);
    return ok;
}

static bool read_images(EpisodeReader *reader, void *context, Error *error)
{
    ImageBuffers *images = context;
    ImageRequest *request = &images->request;
    request->loaded = reader->loaded;
    if (!reader->renderer)
        reader->renderer = rig_renderer_create(render_best_path());
    rig_renderer_set_cache_limit(reader->renderer, reader->renderer_cache_bytes);
    if (!episode_cache_check_frames(&reader->loaded->episode.row, request->frames,
                                    request->frame_count, error))
        return false;
    return has_two_ways(request) ? get_images_the_quicker_way(reader, images, error)
                                 : get_images(reader, images, IMAGE_DECODED, error);
}

bool binding_episode_images(EpisodeCache *cache, int32_t episode, const CaptureSettings *settings,
                            const char *rig, const int32_t *sim_frames, size_t count,
                            void **buffers, Bytes *texts, Error *error)
{
    C_LOCALE_SCOPE;
    CameraRig cameras;
    ImageBuffers images = {
        .request =
            {
                .settings = *settings,
                .rig = &cameras,
                .omit_files = true,
                .frames = sim_frames,
                .frame_count = count,
                .context = &images,
                .take = put_picture,
            },
        .buffers = buffers,
        .texts = texts,
    };
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        images.request.sensors |= buffers[sensor] ? SENSOR_BIT(sensor) : 0;
    if (!camera_rig_parse(rig, &cameras, error) ||
        !episode_cache_read(cache, episode, read_images, &images, error))
        return false;
    turn_offsets_into_addresses(&images);
    return true;
}
