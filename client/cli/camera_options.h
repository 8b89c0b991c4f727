// The flags that choose cameras: --fov, --camera and --antialias.
#pragma once

#include "common/config/options.h"
#include "common/model/camera_rig.h"

typedef struct CameraOptions {
    const char *fov;
    const char *views[RIG_CAMERAS_MAX + 1];
    bool antialias;
    CameraRig rig; // set by camera_options_check
    Option table[4];
} CameraOptions;

// Sets the defaults, and returns the table that fills the options.
const Option *camera_options_table(CameraOptions *options);

bool camera_options_check(CameraOptions *options, Error *error);
