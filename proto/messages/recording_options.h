// The flags that every program that records takes, and the checks on what they ask for.
#pragma once

#include "common/config/config_file.h"
#include "common/model/rows.h"

#define CAPTURE_DEFAULTS ((CaptureSettings){320, 180, 3})

typedef struct RecordingOptions {
    bool no_capture;
    const char *size, *tag, *fov;
    int64_t capture_every;
    Option table[6];
} RecordingOptions;

// Clears the options, and returns the table that fills them.
const Option *recording_options_table(RecordingOptions *options);

// --no-capture excludes the image options. Where one side of that is a flag and the other is from
// the file, this drops the file's.
void recording_options_prefer_flags(RecordingOptions *options, const ConfigFile *file);

// Sets the tag, the capture settings and the camera. What was not given stays empty or zero.
bool recording_options_apply(const RecordingOptions *options, EpisodeSetup *setup,
                             CameraDef *camera, Error *error);

// Reads the WxH of --size.
bool capture_size_parse(const char *text, CaptureSettings *settings, Error *error);

// Takes from `defaults` what is zero in `settings`.
CaptureSettings capture_settings_or(CaptureSettings settings, CaptureSettings defaults);

// Zeros pass, because they ask for the default.
bool capture_settings_check(CaptureSettings settings, Error *error);

// Copies text that a user chose. `what` names it in the error.
bool user_text_copy(char *buffer, size_t size, const char *text, const char *what, Error *error);
