#include "client/dataset/report/viewer_images.h"

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/report/json_safe.h"
#include "common/image/png_encoder.h"

#define PICTURES_MAX 150
#define SIDE_MAX 400

static const CaptureSettings DEFAULT_SETTINGS = {320, 180, 3};

typedef struct ViewerImages {
    json_t *pictures;
    int32_t frame_count, every;
    size_t max_bytes;
    bool is_finished;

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
    strip->is_finished = picture->sim_frame >= strip->frame_count;
    if (strip->is_finished)
        return error_failed(error, "no more pictures are wanted");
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

json_t *viewer_images_json(const LoadedEpisode *loaded, int32_t frame_count, size_t max_bytes,
                           Error *error)
{
    CaptureSettings settings = choose_settings(&loaded->episode.row, frame_count);
    // libpng is the slower path, but its files are the smaller.
    ViewerImages strip = {json_array(), frame_count, settings.every, max_bytes,
                          .encoder = png_encoder_create(PNG_PATH_LIBPNG)};
    ImageRequest projection = {loaded, settings, .context = &strip, .take = take_picture};
    Error failure = {0};
    bool ok = frame_images_can_run(&projection, &failure) &&
              (frame_images_run(&projection, &failure) || strip.is_finished);
    png_encoder_destroy(strip.encoder);
    array_free(&strip.png);
    if (ok)
        return strip.pictures;
    *error = failure;
    json_decref(strip.pictures);
    return NULL;
}
