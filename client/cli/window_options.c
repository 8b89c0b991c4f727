#include "client/cli/window_options.h"

#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

const Option *window_options_table(WindowOptions *options)
{
    *options = (WindowOptions){
        .input_settings = INPUT_SETTINGS_DEFAULT,
        .size = "1280x720",
        .table =
            {
                {"--window", "WxH", "the window's size (default 1280x720)", .text = &options->size},
                {"--fullscreen", NULL, "fill the display; F11 switches",
                 .flag = &options->fullscreen},
                {"--sensitivity", "X", "of the mouse; 1, the default, is 0.1 degrees a count",
                 .number = &options->input_settings.sensitivity, .max = 100},
                {"--invert", NULL, "push forward to look down",
                 .flag = &options->input_settings.invert},
                {0},
            },
    };
    return options->table;
}

bool window_options_check(WindowOptions *options, Error *error)
{
    CaptureSettings size;
    if (!capture_size_parse(options->size, &size, error))
        return error_input(
            error, "--window takes WxH with sides from %d to %d, such as 1280x720, not '%s'",
            IMAGE_SIDE_MIN, IMAGE_SIDE_MAX, options->size);
    options->width = size.width;
    options->height = size.height;
    return true;
}

Window *window_options_open(const WindowOptions *options, Error *error)
{
    return window_open(options->width, options->height, options->fullscreen, error);
}
