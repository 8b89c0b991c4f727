#include "proto/messages/recording_options.h"

#include "common/base/text.h"
#include "proto/wire/limits.h"

static bool check_size(const char *size, Error *error)
{
    return capture_size_parse(size, &(CaptureSettings){0}, error);
}

static bool check_fov(const char *fov, Error *error)
{
    return camera_parse_fov(fov, "--fov", &(CameraDef){0}, error);
}

static bool check_tag(const char *tag, Error *error)
{
    return user_text_copy((char[TAG_SIZE]){0}, TAG_SIZE, tag, "a tag", error);
}

const Option *recording_options_table(RecordingOptions *options)
{
    *options = (RecordingOptions){
        .table =
            {
                {"--no-capture", NULL, "record no images", .flag = &options->no_capture},
                {"--size", "WxH", "image size (default 320x180)", .text = &options->size,
                 .check = check_size},
                {"--capture-every", "N", "frames from one image to the next (default 3)",
                 .integer = &options->capture_every, .min = 1, .max = CAPTURE_EVERY_MAX},
                {"--fov", "DEGREES", "horizontal field of view (default 90)", .text = &options->fov,
                 .check = check_fov},
                {"--tag", "TEXT", "a label for the episodes", .text = &options->tag,
                 .check = check_tag},
            },
    };
    return options->table;
}

static bool is_image_side(int64_t pixels)
{
    return pixels >= IMAGE_SIDE_MIN && pixels <= IMAGE_SIDE_MAX;
}

bool capture_size_parse(const char *text, CaptureSettings *settings, Error *error)
{
    char first[16];
    size_t length = strcspn(text, "xX");
    int64_t width, height;
    if (!text[length] || !TEXT_FORMAT(first, "%.*s", (int)length, text) ||
        !text_to_int(first, &width) || !text_to_int(text + length + 1, &height) ||
        !is_image_side(width) || !is_image_side(height))
        return error_input(error,
                           "--size takes WxH with sides from %d to %d, such as 320x180, not '%s'",
                           IMAGE_SIDE_MIN, IMAGE_SIDE_MAX, text);
    settings->width = (int32_t)width;
    settings->height = (int32_t)height;
    return true;
}

void recording_options_prefer_flags(RecordingOptions *options, const ConfigFile *file)
{
    bool file_has_size = config_file_sets(file, "--size");
    bool file_has_every = config_file_sets(file, "--capture-every");
    if (config_file_sets(file, "--no-capture")) {
        if ((options->size && !file_has_size) || (options->capture_every && !file_has_every))
            options->no_capture = false;
    } else if (options->no_capture) {
        options->size = file_has_size ? NULL : options->size;
        options->capture_every = file_has_every ? 0 : options->capture_every;
    }
}

bool recording_options_apply(const RecordingOptions *options, EpisodeSetup *setup,
                             CameraDef *camera, Error *error)
{
    if (options->no_capture && (options->size || options->capture_every))
        return error_input(error, "--no-capture cannot go with --size or --capture-every");
    setup->capture.every = (int32_t)options->capture_every;
    return (!options->size || capture_size_parse(options->size, &setup->capture, error)) &&
           (!options->fov || camera_parse_fov(options->fov, "--fov", camera, error)) &&
           user_text_copy(setup->tag, sizeof setup->tag, options->tag, "--tag", error);
}

CaptureSettings capture_settings_or(CaptureSettings settings, CaptureSettings defaults)
{
    CaptureSettings sized = settings.width ? settings : defaults;
    return (CaptureSettings){sized.width, sized.height,
                             settings.every ? settings.every : defaults.every};
}

bool capture_settings_check(CaptureSettings settings, Error *error)
{
    if ((settings.width || settings.height) &&
        !(is_image_side(settings.width) && is_image_side(settings.height)))
        return error_input(error, "an image's sides must be from %d to %d, not %dx%d",
                           IMAGE_SIDE_MIN, IMAGE_SIDE_MAX, settings.width, settings.height);
    if (settings.every < 0 || settings.every > CAPTURE_EVERY_MAX)
        return error_input(error, "capture_every must be from 1 to %d, not %d", CAPTURE_EVERY_MAX,
                           settings.every);
    return true;
}

bool user_text_copy(char *buffer, size_t size, const char *text, const char *what, Error *error)
{
    if (!text || (text_copy(buffer, size, text) && text_is_printable(text, strlen(text))))
        return true;
    return error_input(error, "%s must be printable UTF-8 of at most %zu bytes", what, size - 1);
}
