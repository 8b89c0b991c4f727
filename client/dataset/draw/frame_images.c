#include "client/dataset/draw/frame_images.h"

#include "client/dataset/draw/sensor_file.h"
#include "client/util/json_text.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/image/png_decoder.h"

// One thread's tools. Each is made when it is first needed, because most runs need only some.
typedef struct ImageWorker {
    FrameImage pictures[RIG_CAMERAS_MAX];
    ImageCursor cursor;
    // Of the pictures' frame. `now.scene` is NULL until one of them is drawn.
    PawnMoment now, later;
    RigRenderer *renderer;
    PngEncoder *encoder;
} ImageWorker;

size_t frame_images_count(const Episode *episode, int32_t every)
{
    return howmany((size_t)episode->row.frame_count, (size_t)every);
}

// How many pictures of the stride come before the range.
static size_t pictures_skipped(const ImageRequest *request)
{
    return howmany((size_t)request->range.first, (size_t)request->settings.every);
}

size_t frame_images_request_count(const ImageRequest *request)
{
    if (request->frames)
        return request->frame_count;
    if (request->range.end == 0)
        return frame_images_count(&request->loaded->episode, request->settings.every);
    return howmany((size_t)request->range.end, (size_t)request->settings.every) -
           pictures_skipped(request);
}

static const CameraRig *rig_of(const ImageRequest *request)
{
    static const CameraRig RECORDED_VIEW = {.count = 1};
    return request->rig ? request->rig : &RECORDED_VIEW;
}

static bool is_recorded_view(const ImageRequest *request, int camera_index)
{
    return camera_mount_is_recorded_view(&rig_of(request)->mounts[camera_index],
                                         request->loaded->episode.row.spec.camera);
}

static SensorSet unstored_sensors(const ImageRequest *request)
{
    return request->sensors & ~(SENSORS_STORED | SENSORS_OF_CAMERA);
}

static bool wants(const ImageRequest *request, Sensor sensor)
{
    return request->sensors & SENSOR_BIT(sensor);
}

static bool wants_file(const ImageRequest *request, Sensor sensor)
{
    return wants(request, sensor) && !request->omit_files;
}

// A sensor that is not stored must show the same surfaces as the RGB that comes with it.
// An unknown renderer's images would look different from any picture that is drawn beside them.
static bool must_draw(const ImageRequest *request)
{
    const EpisodeRow *row = &request->loaded->episode.row;
    bool has_unknown_look =
        !episode_is_foreign(row) && !render_version_is_known(row->spec.render_version);
    return request->always_draw || unstored_sensors(request) ||
           (has_unknown_look && !request->loads_unknown_version);
}

static bool has_recorded_size(const ImageRequest *request)
{
    CaptureSettings recorded = request->loaded->episode.row.setup.capture;
    return recorded.width == request->settings.width && recorded.height == request->settings.height;
}

// Another engine's episodes

static bool check_foreign_sensors(const ImageRequest *request, Error *error)
{
    const char *episode_id = request->loaded->episode.row.episode_id;
    const char *lacking[SENSOR_COUNT + 1] = {0};
    size_t count = 0;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (unstored_sensors(request) & SENSOR_BIT(sensor))
            lacking[count++] = SENSORS[sensor].name;
    if (count > 0) {
        SensorText names;
        text_alternatives(names.text, sizeof names.text, lacking);
        return error_input(error,
                           "%s has no %s, because another engine recorded it. It has only its own "
                           "rgb and depth, with camera_to_world and intrinsics",
                           episode_id, names.text);
    }
    for (int i = 0; i < rig_of(request)->count; i++)
        if (!is_recorded_view(request, i))
            return error_input(error,
                               "%s cannot be drawn from another camera or antialiased, because "
                               "another engine recorded it",
                               episode_id);
    return true;
}

static bool check_foreign_images(const ImageRequest *request, Error *error)
{
    const EpisodeRow *row = &request->loaded->episode.row;
    CaptureSettings recorded = row->setup.capture;
    if (recorded.every == 0 || !request->loaded->folder.text[0])
        return error_input(error,
                           "%s has no images here, and none can be drawn, because another engine "
                           "recorded it",
                           row->episode_id);
    if (must_draw(request) || !has_recorded_size(request) ||
        request->settings.every % recorded.every != 0)
        return error_input(error,
                           "%s cannot be drawn again, because another engine recorded it. It has "
                           "only its own RGB and depth, at %dx%d every %d frame%s",
                           row->episode_id, recorded.width, recorded.height, recorded.every,
                           text_plural(recorded.every));
    for (size_t i = 0; i < request->frame_count; i++)
        if (request->frames[i] < 0 || request->frames[i] % recorded.every != 0)
            return error_input(
                error,
                "%s has no image of frame %d, and none can be drawn, because another "
                "engine recorded it",
                row->episode_id, request->frames[i]);
    return true;
}

bool frame_images_can_run(const ImageRequest *request, Error *error)
{
    if (!episode_is_foreign(&request->loaded->episode.row))
        return camera_rig_check_size(rig_of(request), request->settings.width,
                                     request->settings.height, error);
    return check_foreign_sensors(request, error) &&
           (!(request->sensors & SENSORS_STORED) || check_foreign_images(request, error));
}

// Returns NULL unless an image of the wanted size was made at the frame.
static const CaptureRow *find_recorded(const ImageRequest *request, const CaptureRow *capture)
{
    return capture && !capture->dropped && has_recorded_size(request) ? capture : NULL;
}

static bool encode(ImageWorker *worker, FrameImage *picture, Sensor sensor, Error *error)
{
    if (!worker->encoder)
        worker->encoder = png_encoder_create(png_best_path());
    return sensor_file_encode(worker->encoder, &picture->image, sensor, &picture->files[sensor],
                              error);
}

static bool encode_files(const ImageRequest *request, ImageWorker *worker, FrameImage *picture,
                         SensorSet sensors, Error *error)
{
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (sensors & SENSOR_BIT(sensor) && wants_file(request, sensor) &&
            !encode(worker, picture, sensor, error))
            return false;
    return true;
}

static void set_pixel_hash(FrameImage *picture)
{
    picture->pixel_hash = image_pixel_hash(&picture->image);
    picture->has_pixel_hash = true;
}

// From the stored files and rows

static bool load_sensor(const ImageRequest *request, ImageWorker *worker, FrameImage *picture,
                        Sensor sensor, Error *error)
{
    Image *image = &picture->image;
    Bytes *file = &picture->files[sensor];
    ImageName name = layout_image_name(sensor, picture->sim_frame);
    if (!loaded_episode_load_file(request->loaded, name.text,
                                  png_file_max_bytes(image->width, image->height), file, error))
        return false;
    if (!(sensor == SENSOR_RGB ? png_decode_rgb : png_decode_depth)(bytes_span(file), image, error))
        return error_failed(error, "%s/%s %s", request->loaded->folder.text, name.text,
                            error->message);
    if (!wants_file(request, sensor))
        file->count = 0;
    return !png_has_alpha(bytes_span(file)) || encode(worker, picture, sensor, error);
}

Camera frame_images_recorded_camera(const EpisodeRow *row, const FrameRow *frame)
{
    Camera camera = pawn_camera(frame ? &frame->state : &row->start);
    camera.roll_deg = frame ? frame->roll_deg : 0;
    return camera;
}

// For the recorded view, whose pose takes no scene.
static bool load_camera(const ImageRequest *request, ImageWorker *worker, FrameImage *picture,
                        Error *error)
{
    picture->camera =
        frame_images_recorded_camera(&request->loaded->episode.row, picture->rows.frame);
    picture->was_drawn = false;
    image_set_camera(&picture->image, picture->camera, request->loaded->episode.row.spec.camera);
    return encode_files(request, worker, picture, SENSORS_OF_CAMERA, error);
}

static bool load(const ImageRequest *request, ImageWorker *worker, FrameImage *picture,
                 Error *error)
{
    image_add_sensors(&picture->image, SENSORS_STORED);
    if (!load_sensor(request, worker, picture, SENSOR_RGB, error) ||
        !load_sensor(request, worker, picture, SENSOR_DEPTH, error))
        return false;
    set_pixel_hash(picture);
    return load_camera(request, worker, picture, error);
}

// From the stored states

static bool seek_moments(const ImageRequest *request, ImageWorker *worker, size_t index,
                         Error *error)
{
    int32_t sim_frame = worker->pictures[0].sim_frame, every = request->settings.every;
    bool has_next_image = !request->next_frames || request->next_frames[index] == sim_frame + every;
    PawnState pawn = worker->now.pawn;
    return image_cursor_moment(&worker->cursor, sim_frame, &pawn, wants(request, SENSOR_OBJECTS),
                               &worker->now, error) &&
           (!sensors_need_later_moment(request->sensors) || !has_next_image ||
            image_cursor_later_moment(&worker->cursor, sim_frame, every, &worker->later, error));
}

// Fills those of the picture's sensors. With no later moment, flow is zero and none of it is valid.
static void draw_sensors(const ImageRequest *request, ImageWorker *worker, FrameImage *picture,
                         SensorSet sensors)
{
    const PawnMoment *later = worker->later.scene ? &worker->later : NULL;
    image_add_sensors(&picture->image, sensors);
    Image chosen = picture->image;
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!(sensors & SENSOR_BIT(sensor))) {
            chosen.pixels[sensor] = NULL;
        } else if (SENSORS[sensor].needs_later_moment && !later) {
            memset(chosen.pixels[sensor], 0, image_sensor_bytes(&chosen, sensor));
            chosen.pixels[sensor] = NULL;
        }
    }
    if (!worker->renderer)
        worker->renderer = rig_renderer_create(render_best_path());
    const EpisodeSpec *spec = &request->loaded->episode.row.spec;
    const CameraMount *mount = &rig_of(request)->mounts[picture->camera_index];
    rig_renderer_set_episode(worker->renderer, spec->render_version, spec->camera);
    rig_renderer_draw(worker->renderer, mount, &worker->now, later, &chosen);
    picture->camera = camera_mount_place(mount, &worker->now);
    picture->was_drawn = true;
}

// `recorded` may be NULL.
static bool draw_with_hash(const ImageRequest *request, ImageWorker *worker, FrameImage *picture,
                           const CaptureRow *recorded, Error *error)
{
    const EpisodeRow *row = &request->loaded->episode.row;
    draw_sensors(request, worker, picture, request->sensors | SENSORS_OF_CAMERA | SENSORS_STORED);
    set_pixel_hash(picture);
    return !recorded || !render_version_is_known(row->spec.render_version) ||
           recorded->pixel_hash == picture->pixel_hash ||
           error_failed(error,
                        "%s: frame %d: the stored state does not give the image that was "
                        "recorded, so the rows or the pixel hash have been changed. Restore "
                        "the episode from a copy, or delete it",
                        row->episode_id, picture->sim_frame);
}

// The run

static bool make_picture(const ImageRequest *request, ImageWorker *worker, size_t index,
                         FrameImage *picture, Error *error)
{
    const EpisodeRow *row = &request->loaded->episode.row;
    bool is_recorded = is_recorded_view(request, picture->camera_index);
    bool needs_stored = is_recorded && (request->sensors & SENSORS_STORED || request->always_draw);
    if (is_recorded && !needs_stored && !unstored_sensors(request))
        return load_camera(request, worker, picture, error);
    const CaptureRow *recorded =
        needs_stored ? find_recorded(request, picture->rows.capture) : NULL;
    if (episode_is_foreign(row))
        return recorded ? load(request, worker, picture, error)
                        : error_failed(error,
                                       "%s: frame %d: the image was dropped, and cannot be drawn, "
                                       "because another engine recorded the episode",
                                       row->episode_id, picture->sim_frame);
    Error unsound = {0}; // no failure, because the picture can be drawn instead
    if (recorded && !must_draw(request) && load(request, worker, picture, &unsound) &&
        picture->pixel_hash == recorded->pixel_hash)
        return true;

    if (!worker->now.scene && !seek_moments(request, worker, index, error))
        return false;
    if (!recorded && (!needs_stored || request->omit_files))
        draw_sensors(request, worker, picture, request->sensors | SENSORS_OF_CAMERA);
    else if (!draw_with_hash(request, worker, picture, recorded, error))
        return false;
    return encode_files(request, worker, picture, request->sensors, error);
}

static bool make_pictures(void *context, void *memory, size_t index, Error *error)
{
    const ImageRequest *request = context;
    ImageWorker *worker = memory;
    const Episode *episode = &request->loaded->episode;
    CaptureSettings settings = request->settings;
    int32_t sim_frame = request->frames
                            ? request->frames[index]
                            : (int32_t)(pictures_skipped(request) + index) * settings.every;
    FrameView rows = {0};
    worker->cursor.frames.episode = episode;
    if (sim_frame != SCENE_PLAYBACK_START &&
        !frame_cursor_seek(&worker->cursor.frames, sim_frame, &rows, error))
        return false;
    worker->now = (PawnMoment){.pawn = rows.frame ? rows.frame->state : episode->row.start};
    worker->later = (PawnMoment){0};
    for (int i = 0; i < rig_of(request)->count; i++) {
        FrameImage *picture = &worker->pictures[i];
        if (picture->image.width == 0)
            picture->image = image_create_with(settings.width, settings.height, SENSORS_OF_CAMERA);
        picture->sim_frame = sim_frame;
        picture->rows = rows;
        picture->camera_index = i;
        picture->has_pixel_hash = false;
        if (!make_picture(request, worker, index, picture, error))
            return false;
    }
    return true;
}

static bool deliver_pictures(void *context, void *memory, size_t index, Error *error)
{
    (void)index;
    const ImageRequest *request = context;
    const ImageWorker *worker = memory;
    for (int i = 0; i < rig_of(request)->count; i++)
        if (!request->take(request->context, &worker->pictures[i], error))
            return false;
    return true;
}

static void cleanup(void *memory)
{
    ImageWorker *worker = memory;
    for (int i = 0; i < RIG_CAMERAS_MAX && worker->pictures[i].image.width > 0; i++) {
        image_free(&worker->pictures[i].image);
        for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
            array_free(&worker->pictures[i].files[sensor]);
    }
    image_cursor_free(&worker->cursor);
    rig_renderer_destroy(worker->renderer);
    png_encoder_destroy(worker->encoder);
}

bool frame_images_run(const ImageRequest *request, Error *error)
{
    ImageRequest context = *request;
    Parallel job = {
        .count = frame_images_request_count(request),
        .context = &context,
        .worker_size = sizeof(ImageWorker),
        .work = make_pictures,
        .take = deliver_pictures,
        .cleanup = cleanup,
        .progress = request->progress,
    };
    return frame_images_can_run(request, error) && parallel_run(&job, error);
}

bool frame_images_run_serially(const ImageRequest *request, ImageCursor *cursor,
                               RigRenderer *renderer, Error *error)
{
    ImageRequest context = *request;
    ImageWorker worker = {.renderer = renderer};
    if (cursor)
        worker.cursor = *cursor;
    bool ok = frame_images_can_run(request, error);
    for (size_t i = 0; ok && i < frame_images_request_count(request); i++)
        ok = make_pictures(&context, &worker, i, error) &&
             deliver_pictures(&context, &worker, i, error);
    if (renderer)
        worker.renderer = NULL;
    if (cursor) {
        *cursor = worker.cursor;
        worker.cursor = (ImageCursor){0};
    }
    cleanup(&worker);
    return ok;
}

// JSON

json_t *frame_images_intrinsics_json(CameraDef camera, int width, int height)
{
    Intrinsics pinhole = camera_intrinsics(camera, width, height);
    return json_pack("{si si sf sf sf sf sf}", "width", width, "height", height, "fx", pinhole.fx,
                     "fy", pinhole.fy, "cx", pinhole.cx, "cy", pinhole.cy, "horizontal_fov_deg",
                     camera.fov_deg);
}

json_t *frame_images_sensors_json(SensorSet sensors)
{
    json_t *names = json_array();
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (sensors & SENSOR_BIT(sensor))
            json_array_append_new(names, json_string(SENSORS[sensor].name));
    return names;
}

void frame_images_put_matrix(Bytes *out, const char *key, const Image *image, Sensor sensor)
{
    const float *values = image->pixels[sensor];
    int side = SENSORS[sensor].length;
    bytes_format(out, ",\"%s\":[", key);
    for (int i = 0; i < side * side; i++) {
        bytes_append_text(out, i == 0 ? "[" : i % side == 0 ? "],[" : ",");
        json_text_number(out, values[i]);
    }
    bytes_append_text(out, "]]");
}
