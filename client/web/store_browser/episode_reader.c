#include "client/web/store_browser/episode_reader.h"

#include "client/dataset/check/check.h"
#include "client/dataset/report/clip_pictures.h"
#include "client/dataset/report/viewer.h"
#include "client/play/watch/sensor_picture.h"
#include "client/util/json_safe.h"
#include "client/web/store_browser/limits.h"

// For an episode that was recorded without images.
static const CaptureSettings DEFAULT_SETTINGS = {640, 360, 1};

static void close_episode(EpisodeReader *reader)
{
    image_cursor_free(&reader->cursor);
    reader->cursor = (ImageCursor){0};
    rig_renderer_destroy(reader->renderer);
    reader->renderer = NULL;
    loaded_episode_free(&reader->loaded);
}

void episode_reader_close(EpisodeReader *reader)
{
    close_episode(reader);
    source_close(&reader->source);
    png_encoder_destroy(reader->encoder);
    *reader = (EpisodeReader){reader->store};
}

static bool open_store(EpisodeReader *reader, Error *error)
{
    // The condition chooses no episode, which saves listing them all.
    if (reader->source.access ||
        source_open_store(&reader->source, reader->store, (EpisodeFilter){.where = "0"}, error))
        return true;
    episode_reader_close(reader);
    return false;
}

// Opens the request's episode, and gives its frame.
static bool open_episode(EpisodeReader *reader, const BrowseRequest *request, int32_t *frame,
                         Error *error)
{
    const char *episode_id = browse_request_text(request, "episode");
    LoadedEpisode *loaded = &reader->loaded;
    const EpisodeRow *row = &loaded->episode.row;
    if (!open_store(reader, error))
        return false;
    // Each time, because it may have been deleted or withdrawn.
    if (!episode_id || !source_has(&reader->source, episode_id))
        return error_input(error, "this store has no episode %s", episode_id ? episode_id : "");
    if (!loaded->was_read || !text_equal(loaded->name, episode_id) ||
        !loaded_episode_is_valid(loaded, ERROR_FAILED, &(Error){0})) {
        close_episode(reader);
        if (!source_read(&reader->source, episode_id, loaded)) {
            loaded_episode_is_valid(loaded, ERROR_FAILED, error);
            return false;
        }
    }
    if (row->status == STATUS_RECORDING) {
        close_episode(reader);
        return error_input(error, "%s is still being recorded. Reload when it has ended",
                           episode_id);
    }
    int64_t wanted = 0;
    bool ok = browse_request_integer(request, "frame", 0, row->frame_count - 1, &wanted, error);
    *frame = (int32_t)wanted;
    return ok;
}

static FrameRange range_from(const EpisodeReader *reader, int32_t first, int32_t count_max)
{
    return (FrameRange){first,
                        first + MIN(count_max, reader->loaded.episode.row.frame_count - first)};
}

// The recorded size where it fits, so that the pictures have the dataset's own pixels.
static CaptureSettings choose_settings(const EpisodeRow *row)
{
    CaptureSettings settings = row->setup.capture.every > 0 ? row->setup.capture : DEFAULT_SETTINGS;
    if (episode_is_foreign(row))
        return settings;
    int32_t divisor = howmany(MAX(settings.width, settings.height), BROWSE_PICTURE_SIDE_MAX);
    return (CaptureSettings){howmany(settings.width, divisor), howmany(settings.height, divisor),
                             1};
}

static ImageRequest image_request_for(const EpisodeReader *reader, Sensor sensor)
{
    return (ImageRequest){&reader->loaded, choose_settings(&reader->loaded.episode.row),
                          SENSOR_BIT(SENSOR_RGB) | sensor_picture_inputs(sensor),
                          .omit_files = true};
}

static void put_sensors(const EpisodeReader *reader, json_t *clip)
{
    SensorSet sensors = 0;
    Error why = {0};
    for (Sensor sensor = SENSOR_COUNT - 1; sensor > SENSOR_RGB; sensor--) {
        ImageRequest images = image_request_for(reader, sensor);
        sensors |= frame_images_can_run(&images, &why) ? SENSOR_BIT(sensor) : 0;
    }
    json_object_set_new(clip, "sensors", frame_images_sensors_json(sensors));
    json_object_set_new(clip, "no_pictures", sensors ? json_null() : value_text(why.message));
}

json_t *episode_reader_part_json(EpisodeReader *reader, const BrowseRequest *request, Error *error)
{
    int32_t first;
    if (!open_episode(reader, request, &first, error))
        return NULL;
    ClipRequest rows = {range_from(reader, first, BROWSE_PART_FRAMES_MAX), BROWSE_EVENTS_MAX};
    json_t *clip = viewer_data_json(&reader->loaded, rows, error);
    if (clip)
        put_sensors(reader, clip);
    return clip;
}

json_t *episode_reader_events_json(EpisodeReader *reader, const BrowseRequest *request,
                                   Error *error)
{
    int32_t first;
    if (!open_episode(reader, request, &first, error))
        return NULL;
    ClipRequest rows = {range_from(reader, first, BROWSE_EVENT_FRAMES_MAX), BROWSE_EVENTS_MAX};
    return viewer_events_json(&reader->loaded, rows, error);
}

// Pictures

typedef struct PictureJob {
    EpisodeReader *reader;
    Sensor sensor;
    json_t *picture;
} PictureJob;

static bool put_png(const PictureJob *job, const char *key, const Image *image, Error *error)
{
    Bytes file = {0};
    bool ok = png_encode_rgb(job->reader->encoder, image, &file, error);
    if (ok)
        json_object_set_new(job->picture, key, clip_pictures_file_json(&file));
    array_free(&file);
    return ok;
}

static bool take_picture(void *context, const FrameImage *frame, Error *error)
{
    const PictureJob *job = context;
    HudLines lines = {0};
    sensor_picture_describe(&frame->image, job->sensor, &lines);
    json_t *legend = json_array();
    for (int i = 0; i < lines.count; i++)
        json_array_append_new(legend, value_text(lines.items[i].text));
    json_object_update_new(job->picture, json_pack("{si sb so}", "frame", frame->sim_frame, "drawn",
                                                   frame->was_drawn, "legend", legend));
    if (!put_png(job, "rgb", &frame->image, error))
        return false;
    DepthColormap colormap;
    depth_colormap_init(&colormap);
    sensor_picture_paint(&frame->image, job->sensor,
                         job->reader->loaded.episode.row.spec.camera.fov_deg, &colormap);
    return put_png(job, "sensor", &frame->image, error);
}

static bool find_sensor(const BrowseRequest *request, Sensor *sensor, Error *error)
{
    const char *name = browse_request_text(request, "sensor");
    for (*sensor = 0; *sensor < SENSOR_COUNT; (*sensor)++)
        if (text_equal(name ? name : "depth", SENSORS[*sensor].name))
            return true;
    return error_input(error, "there is no sensor %s", name);
}

json_t *episode_reader_picture_json(EpisodeReader *reader, const BrowseRequest *request,
                                    Error *error)
{
    PictureJob job = {reader};
    int32_t frame;
    if (!find_sensor(request, &job.sensor, error) || !open_episode(reader, request, &frame, error))
        return NULL;
    ImageRequest images = image_request_for(reader, job.sensor);
    frame -= frame % images.settings.every;
    // Flow also reads the next frame.
    if (!check_frames(&reader->loaded, (FrameRange){frame, frame + 2})) {
        loaded_episode_is_valid(&reader->loaded, ERROR_FAILED, error);
        return NULL;
    }
    if (!reader->renderer)
        reader->renderer = rig_renderer_create(render_best_path());
    if (!reader->encoder)
        reader->encoder = png_encoder_create(png_best_path());
    job.picture = json_object();
    images.frames = &frame;
    images.frame_count = 1;
    images.context = &job;
    images.take = take_picture;
    if (frame_images_run_serially(&images, &reader->cursor, reader->renderer, error))
        return job.picture;
    json_decref(job.picture);
    return NULL;
}
