#include "client/dataset/report/clip_pictures.h"

#include <sodium.h>

#include "client/dataset/draw/frame_images.h"
#include "client/dataset/report/jpeg_encoder.h"
#include "client/util/interrupt.h"
#include "common/image/png_encoder.h"

#define SIDE_MAX 400

static const CaptureSettings DEFAULT_SETTINGS = {320, 180, 3};

// The recorded settings where they fit, so that the viewer shows the dataset's own pixels.
static CaptureSettings choose_settings(const EpisodeRow *row)
{
    CaptureSettings settings = row->setup.capture.every > 0 ? row->setup.capture : DEFAULT_SETTINGS;
    int32_t side = MAX(settings.width, settings.height);
    if (side > SIDE_MAX && !episode_is_foreign(row)) {
        settings.width = MAX(settings.width * DEFAULT_SETTINGS.width / side, 8);
        settings.height = MAX(settings.height * DEFAULT_SETTINGS.width / side, 8);
    }
    return settings;
}

// One picture at a time
//
// Always encoded anew, so that nothing but pixels comes along from another program's file.

typedef struct PictureEncoder {
    const LoadedEpisode *loaded;
    CaptureSettings settings;
    ImageCursor cursor;
    RigRenderer *renderer;
    PngEncoder *png_encoder;

    size_t allowed_bytes; // for the next picture to be lossless
    Bytes rgb, depth, jpeg;
    bool was_drawn, is_lossy;
} PictureEncoder;

static PictureEncoder picture_encoder_create(const LoadedEpisode *loaded)
{
    // libpng is the slower path, but its files are the smaller.
    return (PictureEncoder){loaded, choose_settings(&loaded->episode.row),
                            .renderer = rig_renderer_create(render_best_path()),
                            .png_encoder = png_encoder_create(PNG_PATH_LIBPNG)};
}

static void picture_encoder_free(PictureEncoder *encoder)
{
    image_cursor_free(&encoder->cursor);
    rig_renderer_destroy(encoder->renderer);
    png_encoder_destroy(encoder->png_encoder);
    array_free(&encoder->rgb);
    array_free(&encoder->depth);
    array_free(&encoder->jpeg);
}

static size_t base64_size(const Bytes *file)
{
    return sodium_base64_encoded_len(file->count, sodium_base64_VARIANT_ORIGINAL);
}

static const Bytes *chosen_rgb(const PictureEncoder *encoder)
{
    return encoder->is_lossy ? &encoder->jpeg : &encoder->rgb;
}

static size_t picture_bytes(const PictureEncoder *encoder)
{
    return base64_size(chosen_rgb(encoder)) + base64_size(&encoder->depth);
}

static bool encode_depth(PictureEncoder *encoder, const Image *image, Error *error)
{
    size_t count = (size_t)image->width * (size_t)image->height;
    uint8_t *levels = memory_new(count, 1);
    for (size_t i = 0; i < count; i++)
        levels[i] = (uint8_t)howmany(image->depth[i], 257);
    bool ok = png_encode_pixels(encoder->png_encoder, image->width, image->height,
                                SENSORS[SENSOR_DEPTH8].format, levels, &encoder->depth, error);
    free(levels);
    return ok;
}

static bool take_picture(void *context, const FrameImage *picture, Error *error)
{
    PictureEncoder *encoder = context;
    encoder->was_drawn = picture->was_drawn;
    encoder->is_lossy = false;
    if (!png_encode_rgb(encoder->png_encoder, &picture->image, &encoder->rgb, error) ||
        !encode_depth(encoder, &picture->image, error))
        return false;
    if (picture_bytes(encoder) > encoder->allowed_bytes) {
        jpeg_encode_rgb(&picture->image, &encoder->jpeg);
        encoder->is_lossy = encoder->jpeg.count < encoder->rgb.count;
    }
    return true;
}

static bool encode_frame(PictureEncoder *encoder, int32_t frame, size_t allowed_bytes, Error *error)
{
    encoder->allowed_bytes = allowed_bytes;
    ImageRequest request = {encoder->loaded,    encoder->settings,   SENSORS_STORED,
                            .omit_files = true, .frames = &frame,    .frame_count = 1,
                            .context = encoder, .take = take_picture};
    return interrupt_check(error) &&
           frame_images_run_serially(&request, &encoder->cursor, encoder->renderer, error);
}

json_t *clip_pictures_file_json(const Bytes *file)
{
    char *text = memory_new(base64_size(file), 1);
    sodium_bin2base64(text, base64_size(file), file->items, file->count,
                      sodium_base64_VARIANT_ORIGINAL);
    json_t *value = json_string_nocheck(text);
    free(text);
    return value;
}

static json_t *picture_json(const PictureEncoder *encoder, int32_t frame)
{
    return json_pack("{si sb sb so so}", "frame", frame, "drawn", encoder->was_drawn, "lossy",
                     encoder->is_lossy, "rgb", clip_pictures_file_json(chosen_rgb(encoder)),
                     "depth", clip_pictures_file_json(&encoder->depth));
}

// The clip

size_t clip_pictures_estimate_bytes(const LoadedEpisode *loaded, int32_t frame_count)
{
    PictureEncoder encoder = picture_encoder_create(loaded);
    int32_t every = encoder.settings.every, count = howmany(frame_count, every);
    bool ok = encode_frame(&encoder, count / 2 * every, SIZE_MAX, &(Error){0});
    size_t bytes = ok ? picture_bytes(&encoder) * (size_t)count : 0;
    picture_encoder_free(&encoder);
    return bytes;
}

// Rate control: how well pictures compress is not known beforehand, so after each one it spreads
// what is left of the budget over the frames that are left.
static bool add_pictures(PictureEncoder *encoder, int32_t frame_count, size_t *left_bytes,
                         json_t *pictures, Error *error)
{
    size_t every = (size_t)encoder->settings.every, count = howmany((size_t)frame_count, every);
    for (size_t index = 0; index < count;) {
        int32_t frame = (int32_t)(index * every);
        if (!encode_frame(encoder, frame, *left_bytes / (count - index), error))
            return false;
        size_t bytes = picture_bytes(encoder), affordable = *left_bytes / bytes;
        if (affordable == 0) {
            if (index == 0)
                return error_failed(error, "its images are too large for this page");
            break;
        }
        json_array_append_new(pictures, picture_json(encoder, frame));
        *left_bytes -= bytes;
        index += MAX((count - index + affordable / 2) / affordable, 1);
    }
    return true;
}

json_t *clip_pictures_json(const LoadedEpisode *loaded, int32_t frame_count, size_t *budget_bytes,
                           Error *error)
{
    const EpisodeRow *row = &loaded->episode.row;
    if (episode_is_foreign(row) && row->capture_frames == 0) {
        error_set(error, ERROR_INPUT, "another engine recorded it, without images");
        return NULL;
    }
    PictureEncoder encoder = picture_encoder_create(loaded);
    json_t *pictures = json_array();
    size_t left_bytes = *budget_bytes;
    bool ok = add_pictures(&encoder, frame_count, &left_bytes, pictures, error);
    picture_encoder_free(&encoder);
    if (!ok) {
        json_decref(pictures);
        return NULL;
    }
    *budget_bytes = left_bytes;
    return pictures;
}
