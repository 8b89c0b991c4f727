#include "client/dataset/draw/frame_images.h"

#include "client/dataset/draw/sensor_file.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/image/png_decoder.h"
#include "common/render/renderer.h"

// One thread's tools. Each is made when it is first needed, because most runs need only some.
typedef struct ImageWorker {
    FrameImage picture;
    ImageCursor cursor;
    Renderer *renderer; // borrowed, or NULL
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

size_t image_cursor_bytes(const ImageCursor *cursor)
{
    return frame_cursor_bytes(&cursor->frames) +
           (cursor->playback ? scene_playback_bytes(cursor->playback) : 0);
}

void image_cursor_free(ImageCursor *cursor)
{
    frame_cursor_free(&cursor->frames);
    scene_playback_destroy(cursor->playback);
    *cursor = (ImageCursor){0};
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
    return request->always_draw || request->sensors & ~SENSORS_STORED ||
           (has_unknown_look && !request->loads_unknown_version);
}

static bool has_recorded_size(const ImageRequest *request)
{
    CaptureSettings recorded = request->loaded->episode.row.setup.capture;
    return recorded.width == request->settings.width && recorded.height == request->settings.height;
}

bool frame_images_can_run(const ImageRequest *request, Error *error)
{
    const EpisodeRow *row = &request->loaded->episode.row;
    CaptureSettings recorded = row->setup.capture;
    if (!episode_is_foreign(row))
        return true;
    if (recorded.every == 0 || !request->loaded->folder.text[0])
        return error_input(error,
                           "%s has no images here, and none can be drawn, because another engine "
                           "recorded it",
                           row->episode_id);
    if (must_draw(request) || !has_recorded_size(request) ||
        request->settings.every % recorded.every != 0)
        return error_input(error,
                           "%s cannot be drawn anew, because another engine recorded it. It has "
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

// Returns NULL unless an image of the wanted size was made at the frame.
static const CaptureRow *find_recorded(const ImageRequest *request, const CaptureRow *capture)
{
    return capture && !capture->dropped && has_recorded_size(request) ? capture : NULL;
}

static bool encode(ImageWorker *worker, Sensor sensor, Error *error)
{
    if (!worker->encoder)
        worker->encoder = png_encoder_create(png_best_path());
    return sensor_file_encode(worker->encoder, &worker->picture.image, sensor,
                              &worker->picture.files[sensor], error);
}

// From the stored files

static bool load_sensor(const ImageRequest *request, ImageWorker *worker, Sensor sensor,
                        Error *error)
{
    Image *image = &worker->picture.image;
    Bytes *file = &worker->picture.files[sensor];
    ImageName name = layout_image_name(sensor, worker->picture.sim_frame);
    if (!loaded_episode_load_file(request->loaded, name.text,
                                  png_file_max_bytes(image->width, image->height), file, error))
        return false;
    if (!(sensor == SENSOR_RGB ? png_decode_rgb : png_decode_depth)(bytes_span(file), image, error))
        return error_failed(error, "%s/%s %s", request->loaded->folder.text, name.text,
                            error->message);
    if (!wants_file(request, sensor))
        file->count = 0;
    return !png_has_alpha(bytes_span(file)) || encode(worker, sensor, error);
}

static bool load(const ImageRequest *request, ImageWorker *worker, Error *error)
{
    if (!load_sensor(request, worker, SENSOR_RGB, error) ||
        !load_sensor(request, worker, SENSOR_DEPTH, error))
        return false;
    worker->picture.pixel_hash = image_pixel_hash(&worker->picture.image);
    worker->picture.was_drawn = false;
    return true;
}

// From the stored states

static bool draw(const ImageRequest *request, ImageWorker *worker, const CaptureRow *recorded,
                 Error *error)
{
    const Episode *episode = &request->loaded->episode;
    FrameImage *picture = &worker->picture;
    ImageCursor *cursor = &worker->cursor;
    if (!cursor->playback)
        cursor->playback = scene_playback_create(episode, error);
    const PawnState *pawn = picture->rows.frame ? &picture->rows.frame->state : &episode->row.start;
    if (!cursor->playback ||
        !scene_playback_draw_pawn(cursor->playback, worker->renderer, picture->sim_frame, pawn,
                                  &picture->image, error))
        return false;
    picture->pixel_hash = image_pixel_hash(&picture->image);
    picture->was_drawn = true;
    if (recorded && render_version_is_known(episode->row.spec.render_version) &&
        recorded->pixel_hash != picture->pixel_hash)
        return error_failed(error,
                            "%s: frame %d: the stored state does not give the image that was "
                            "recorded, so the rows or the pixel hash have been changed. Restore "
                            "the episode from a copy, or delete it",
                            episode->row.episode_id, picture->sim_frame);
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (wants_file(request, sensor) && !encode(worker, sensor, error))
            return false;
    return true;
}

// The run

static bool make_picture_at(const ImageRequest *request, ImageWorker *worker, int32_t sim_frame,
                            Error *error)
{
    const EpisodeRow *row = &request->loaded->episode.row;
    FrameImage *picture = &worker->picture;
    if (!picture->image.rgb) {
        picture->image = image_create(request->settings.width, request->settings.height);
        image_add_sensors(&picture->image, request->sensors);
    }
    picture->sim_frame = sim_frame;
    picture->rows = (FrameView){0};
    worker->cursor.frames.episode = &request->loaded->episode;
    if (sim_frame != SCENE_PLAYBACK_START &&
        !frame_cursor_seek(&worker->cursor.frames, sim_frame, &picture->rows, error))
        return false;
    const CaptureRow *recorded = find_recorded(request, picture->rows.capture);
    if (episode_is_foreign(row))
        return recorded ? load(request, worker, error)
                        : error_failed(error,
                                       "%s: frame %d: the image was dropped, and cannot be drawn, "
                                       "because another engine recorded the episode",
                                       row->episode_id, picture->sim_frame);
    Error unsound = {0}; // no failure, because the picture can be drawn instead
    if (recorded && !must_draw(request) && load(request, worker, &unsound) &&
        picture->pixel_hash == recorded->pixel_hash)
        return true;
    return draw(request, worker, recorded, error);
}

static bool make_picture(void *context, void *worker, size_t index, Error *error)
{
    const ImageRequest *request = context;
    int32_t frame = request->frames
                        ? request->frames[index]
                        : (int32_t)(pictures_skipped(request) + index) * request->settings.every;
    return make_picture_at(request, worker, frame, error);
}

static bool deliver_image(void *context, void *memory, size_t index, Error *error)
{
    (void)index;
    const ImageRequest *request = context;
    const ImageWorker *worker = memory;
    return request->take(request->context, &worker->picture, error);
}

static void cleanup(void *memory)
{
    ImageWorker *worker = memory;
    image_free(&worker->picture.image);
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        array_free(&worker->picture.files[sensor]);
    image_cursor_free(&worker->cursor);
    png_encoder_destroy(worker->encoder);
}

bool frame_images_run(const ImageRequest *request, Error *error)
{
    ImageRequest context = *request;
    Parallel job = {
        .count = frame_images_request_count(request),
        .context = &context,
        .worker_size = sizeof(ImageWorker),
        .work = make_picture,
        .take = deliver_image,
        .cleanup = cleanup,
        .progress = request->progress,
    };
    return frame_images_can_run(request, error) && parallel_run(&job, error);
}

bool frame_images_run_serially(const ImageRequest *request, ImageCursor *cursor, Renderer *renderer,
                               Error *error)
{
    ImageRequest context = *request;
    ImageWorker worker = {.renderer = renderer};
    if (cursor)
        worker.cursor = *cursor;
    bool ok = frame_images_can_run(request, error);
    for (size_t i = 0; ok && i < frame_images_request_count(request); i++)
        ok = make_picture(&context, &worker, i, error) &&
             request->take(request->context, &worker.picture, error);
    if (cursor) {
        *cursor = worker.cursor;
        worker.cursor = (ImageCursor){0};
    }
    cleanup(&worker);
    return ok;
}

// What the pixels mean

// A value that actors of different names have had in turn gets null.
static void name_segment(json_t *names, ActorId actor, const char *name)
{
    char value[12];
    TEXT_FORMAT(value, "%d", actor_segment(actor));
    const json_t *known = json_object_get(names, value);
    if (!known)
        json_object_set_new(names, value, json_string(name));
    else if (json_is_string(known) && !text_equal(json_string_value(known), name))
        json_object_set_new(names, value, json_null());
}

static void name_segments(json_t *names, const ActorRows *rows)
{
    array_for_each (row, rows)
        if (row->change.body.mesh[0])
            name_segment(names, row->change.id, row->change.body.name);
}

// Of the actors that were spawned before the frame and are still there.
static bool name_earlier_segments(json_t *names, const Episode *episode, int32_t built_actors,
                                  int32_t world_frame, Error *error)
{
    Keyframe keyframe = KEYFRAME_AS_BUILT;
    RowBatch rows = {0};
    bool ok = episode_read_keyframe(episode, world_frame - 1, &keyframe, error);
    FrameRange left = {keyframe.world_frame < 0 ? INT32_MIN : keyframe.world_frame + 1,
                       world_frame};
    while (ok && left.first < left.end) {
        ok = episode_read_match(episode, MATCH_ACTORS, &left, &rows, error);
        array_for_each (row, &rows.actors)
            keyframe_add(&keyframe, row, built_actors);
    }
    name_segments(names, &keyframe.actors);
    row_batch_free(&rows);
    keyframe_free(&keyframe);
    return ok;
}

json_t *frame_images_segment_names(const Episode *episode, FrameRange range, Error *error)
{
    Scene built;
    if (!scene_decode(bytes_span(&episode->scene), &episode->assets, &built, error))
        return NULL;
    json_t *names = json_pack("{ss}", "0", "sky");
    int32_t built_actors = (int32_t)built.actors.count;
    for (ActorId actor = 0; actor < built_actors; actor++)
        name_segment(names, actor, built.actors.items[actor].name);
    scene_free(&built);

    int32_t first = episode->row.first_world_frame + range.first;
    FrameRange left = {first, range.end > 0 ? episode->row.first_world_frame + range.end
                                            : episode_match_range(episode).end};
    RowBatch rows = {0};
    bool ok = name_earlier_segments(names, episode, built_actors, first, error);
    while (ok && left.first < left.end) {
        ok = episode_read_match(episode, MATCH_ACTORS, &left, &rows, error);
        name_segments(names, &rows.actors);
    }
    row_batch_free(&rows);
    if (!ok)
        json_decref(names);
    return ok ? names : NULL;
}

json_t *frame_images_intrinsics_json(CameraDef camera, int width, int height)
{
    Intrinsics pinhole = camera_intrinsics(camera, width, height);
    return json_pack("{si si sf sf sf sf sf}", "width", width, "height", height, "fx", pinhole.fx,
                     "fy", pinhole.fy, "cx", pinhole.cx, "cy", pinhole.cy, "horizontal_fov_deg",
                     camera.fov_deg);
}
