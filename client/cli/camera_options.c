#include "client/cli/camera_options.h"

const Option *camera_options_table(CameraOptions *options)
{
    *options = (CameraOptions){
        .table =
            {
                {"--fov", "DEGREES", "horizontal field of view (default: as recorded)",
                 .text = &options->fov},
                {"--camera", "VIEW", "eye, chase, top or JSON; repeat NAME=VIEW for a rig",
                 .texts = options->views, .max = RIG_CAMERAS_MAX},
                {"--antialias", NULL, "smooth the edges in RGB", .flag = &options->antialias},
            },
    };
    return options->table;
}

bool camera_options_check(CameraOptions *options, Error *error)
{
    CameraDef lens = {0};
    if ((options->fov && !camera_parse_fov(options->fov, "--fov", &lens, error)) ||
        !camera_rig_parse_arguments(options->views, &options->rig, error))
        return false;
    for (int i = 0; i < options->rig.count; i++) {
        CameraMount *mount = &options->rig.mounts[i];
        mount->lens = camera_or(mount->lens, lens);
        mount->antialias = options->antialias;
    }
    return true;
}
