// The flags of the commands that open a window.
#pragma once

#include "client/play/input_settings.h"
#include "client/play/window/window.h"
#include "common/config/options.h"

typedef struct WindowOptions {
    InputSettings input_settings;
    const char *size;
    bool fullscreen;
    int width, height; // set by window_options_check
    Option table[5];
} WindowOptions;

// Sets the defaults, and returns the table that fills the options.
const Option *window_options_table(WindowOptions *options);

bool window_options_check(WindowOptions *options, Error *error);
Window *window_options_open(const WindowOptions *options, Error *error);
