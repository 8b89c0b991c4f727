#include "client/dataset/report/viewer.h"

#include "client/dataset/check/check.h"
#include "client/dataset/draw/frame_images.h"
#include "client/dataset/report/course_map.h"
#include "client/util/json_safe.h"
#include "common/image/png_encoder.h"
#include "proto/messages/script_event_format.h"

// Images
//
// An episode's pictures for the viewer, as PNG files in base64.

#define PICTURES_MAX 150
#define SIDE_MAX 400

static const CaptureSettings DEFAULT_SETTINGS = {320, 180, 3};

typedef struct ViewerImages {
    json_t *pictures;
    int32_t every;
    size_t max_bytes;

    PngEncoder *encoder;
    Bytes png;
} ViewerImages;

// The recorded settings where they fit, so that the viewer shows the dataset's own pixels.
static CaptureSettings choose_settings(const EpisodeRow *row, int32_t frame_count)
{
    CaptureSettings settings = row->setup.capture.every > 0 ? row->setup.capture : DEFAULT_SETTINGS;
    int32_t side = MAX(settings.width, settings.height);
    if (side > SIDE_MAX && !episode_is_foreign(row)) {
        settings.width = MAX(settings.width * DEFAULT_SETTINGS.width / side, 8);
        settings.height = MAX(settings.height * DEFAULT_SETTINGS.width / side, 8);
    }
    settings.every *= howmany(howmany(frame_count, settings.every), PICTURES_MAX);
    return settings;
}

static Image depth_as_grey(const Image *image)
{
    Image grey = image_create(image->width, image->height);
    for (size_t i = 0; i < (size_t)image->width * (size_t)image->height; i++)
        memset(&grey.rgb[3 * i], howmany(image->depth[i], 257), 3);
    return grey;
}

// Always encoded anew, so that nothing but pixels comes along from another program's file.
static bool put_png(ViewerImages *strip, json_t *entry, const char *key, const Image *image,
                    Error *error)
{
    if (!png_encode_rgb(strip->encoder, image, &strip->png, error))
        return false;
    size_t size = sodium_base64_encoded_len(strip->png.count, sodium_base64_VARIANT_ORIGINAL);
    char *text = memory_new(size, 1);
    sodium_bin2base64(text, size, strip->png.items, strip->png.count,
                      sodium_base64_VARIANT_ORIGINAL);
    json_object_set_new(entry, key, json_string_nocheck(text));
    free(text);
    return true;
}

static size_t bytes_used(const ViewerImages *strip)
{
    size_t bytes = 0;
    for (size_t i = 0; i < json_array_size(strip->pictures); i++) {
        const json_t *entry = json_array_get(strip->pictures, i);
        bytes += json_string_length(json_object_get(entry, "rgb")) +
                 json_string_length(json_object_get(entry, "depth"));
    }
    return bytes;
}

// How well the pictures compress is not known beforehand.
static void thin_to_fit(ViewerImages *strip)
{
    while (bytes_used(strip) > strip->max_bytes && json_array_size(strip->pictures) > 1) {
        for (size_t i = 1; i < json_array_size(strip->pictures); i++)
            json_array_remove(strip->pictures, i);
        strip->every *= 2;
    }
}

static bool take_picture(void *context, const FrameImage *picture, Error *error)
{
    ViewerImages *strip = context;
    if (picture->sim_frame % strip->every != 0)
        return true;

    json_t *entry = json_pack("{si sb}", "frame", picture->sim_frame, "drawn", picture->was_drawn);
    json_array_append_new(strip->pictures, entry);
    Image grey = depth_as_grey(&picture->image);
    bool ok = put_png(strip, entry, "rgb", &picture->image, error) &&
              put_png(strip, entry, "depth", &grey, error);
    image_free(&grey);
    thin_to_fit(strip);
    return ok && (bytes_used(strip) <= strip->max_bytes ||
                  error_failed(error, "its images are too large for this page"));
}

// A list of `frame`, `drawn`, `rgb` and `depth` that covers the first `frame_count` frames evenly,
// with as many pictures as fit in `max_bytes`. A depth picture is 8-bit, because a canvas has no
// more: 0 is no surface, and 1 to 255 span the range of depth.
// Fails as frame_images_run does.
static json_t *viewer_images_json(const LoadedEpisode *loaded, int32_t frame_count,
                                  size_t max_bytes, Error *error)
{
    CaptureSettings settings = choose_settings(&loaded->episode.row, frame_count);
    // libpng is the slower path, but its files are the smaller.
    ViewerImages strip = {json_array(), settings.every, max_bytes,
                          .encoder = png_encoder_create(PNG_PATH_LIBPNG)};
    ImageRequest request = {loaded,
                            settings,
                            SENSORS_STORED,
                            .omit_files = true,
                            .range = {0, frame_count},
                            .context = &strip,
                            .take = take_picture};
    bool ok = frame_images_run(&request, error);
    png_encoder_destroy(strip.encoder);
    array_free(&strip.png);
    if (ok)
        return strip.pictures;
    json_decref(strip.pictures);
    return NULL;
}

// Frames and events

#define FRAMES_MAX (120 * FRAMES_PER_SECOND)
#define EVENTS_MAX 900
#define EVENT_TEXT_SIZE 200

// The columns of `frames` that the viewer shows.
static const char *const COLUMNS[] = {
    "move_right",   "move_forward", "look_yaw",  "look_pitch", "jump_pressed",
    "fire_pressed", "filled",       "collision", "x_cm",       "y_cm",
    "z_cm",         "yaw_deg",      "vx_cm_s",   "vy_cm_s",    "buttons",
};

static json_t *columns_json(const FrameRows *frames)
{
    json_t *columns = json_object();
    for (size_t i = 0; i < COUNT_OF(COLUMNS); i++) {
        const Field *field = field_find(FRAME_FIELDS, COLUMNS[i], strlen(COLUMNS[i]));
        json_t *values = json_array();
        array_for_each (frame, frames) {
            FieldNumber value = field_get(field, frame);
            json_array_append_new(values, field->type == FIELD_DOUBLE
                                              ? value_number(value.as_double)
                                              : json_integer(value.as_int32));
        }
        json_object_set_new(columns, COLUMNS[i], values);
    }
    return columns;
}

// Of the data it takes only numbers unless `with_text`, since anything may have been put there.
static json_t *event_json(const EventRow *event, bool with_text)
{
    json_t *object = json_pack("{si so so}", "frame", event->sim_frame, "event",
                               value_text(event->event), "target_id", value_text(event->target_id));
    char text[EVENT_TEXT_SIZE];
    if (with_text && script_event_describe(event->event, event->data, text, sizeof text))
        json_object_set_new(object, "text", value_text(text));
    json_t *data = json_loads(event->data, 0, NULL);
    Vec3 impact_cm;
    double distance_cm;
    if (json_unpack(data, "{s[FFF] sF}", "impact_position_cm", &impact_cm.x, &impact_cm.y,
                    &impact_cm.z, "distance_cm", &distance_cm) == 0) {
        json_object_set_new(object, "impact_cm", course_map_point_json(impact_cm));
        json_object_set_new(object, "distance_cm", value_number(distance_cm));
    }
    json_decref(data);
    return object;
}

// It ends before the first frame whose events would not all fit, so that what it shows is whole.
static bool read_clip(const Episode *episode, bool anonymous, FrameRows *frames, json_t *events,
                      Error *error)
{
    FrameCursor cursor = {episode};
    bool ok = true;
    for (int32_t frame = 0; frame < MIN(episode->row.frame_count, FRAMES_MAX); frame++) {
        FrameView view;
        ok = frame_cursor_seek(&cursor, frame, &view, error);
        if (!ok || json_array_size(events) + view.event_count > EVENTS_MAX)
            break;
        array_push(frames, *view.frame);
        for (size_t i = 0; i < view.event_count; i++)
            json_array_append_new(events, event_json(&view.events[i], !anonymous));
    }
    frame_cursor_free(&cursor);
    return ok;
}

static void put_pictures(json_t *clip, const LoadedEpisode *loaded, int32_t frame_count,
                         size_t max_bytes, bool anonymous)
{
    const EpisodeRow *row = &loaded->episode.row;
    Error why = {.message = "another engine recorded it, without images"};
    json_t *pictures = NULL;
    if (!episode_is_foreign(row) || row->capture_frames > 0) {
        pictures = viewer_images_json(loaded, frame_count, max_bytes, &why);
        if (anonymous)
            TEXT_COPY(why.message, "its images could not be shown");
    }
    json_object_set_new(clip, "no_pictures", pictures ? json_null() : value_text(why.message));
    json_object_set_new(clip, "pictures", pictures ? pictures : json_array());
}

static json_t *about_json(const EpisodeRow *row)
{
    // The seed is text, because JavaScript's numbers cannot hold every one.
    return json_pack("{sb si so ss so so so so so si sb}", "success",
                     ending_is_success(&row->ending), "branch_frame", row->branch_frame,
                     "episode_id", value_text(row->episode_id), "mode", MODE_NAMES[row->setup.mode],
                     "seed", json_sprintf("%lld", (long long)row->setup.seed), "end_reason",
                     value_text(ending_name(&row->ending)), "client_name",
                     value_text(row->client_name), "tag", value_text(row->setup.tag),
                     "parent_episode_id", value_text(row->parent_episode_id), "frame_count",
                     row->frame_count, "foreign", episode_is_foreign(row));
}

json_t *viewer_data_json(LoadedEpisode *loaded, size_t picture_bytes_max, bool anonymous)
{
    const Episode *episode = &loaded->episode;
    Error ignored;
    FrameRows frames = {0};
    json_t *events = json_array(), *changes = NULL, *clip = NULL;
    if (check_frames(loaded, (FrameRange){0, FRAMES_MAX}) &&
        read_clip(episode, anonymous, &frames, events, &ignored) && frames.count > 0)
        changes = course_map_changes_json(episode, (int32_t)frames.count, &ignored);
    if (changes) {
        clip = about_json(&episode->row);
        json_object_set_new(clip, "columns", columns_json(&frames));
        json_object_set_new(clip, "buttons",
                            button_set_to_json(&episode->row.spec.buttons, BUTTONS_ALL));
        json_object_set(clip, "events", events);
        json_object_set_new(clip, "outline", course_map_json(episode));
        json_object_set_new(clip, "actor_changes", changes);
        json_object_set_new(clip, "depth_range_cm", json_real(DEPTH_RANGE_CM));
        json_object_set_new(clip, "fov_deg", json_real(episode->row.spec.camera.fov_deg));
        put_pictures(clip, loaded, (int32_t)frames.count, picture_bytes_max, anonymous);
    }
    json_decref(events);
    array_free(&frames);
    return clip;
}
