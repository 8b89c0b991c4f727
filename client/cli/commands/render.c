#include <inttypes.h>

#include "client/cli/commands/commands.h"
#include "client/cli/episode_arg.h"
#include "client/dataset/draw/render_export.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
    "simtrace render",
    "SOURCE EPISODE OUT",
    "Draws an episode from its stored states into the folder OUT: a PNG for each sensor, and\n"
    "render.json with the intrinsics, the actors' names and each image's camera pose.\n"
    "EPISODE is an id, or last. SOURCE is a store, a bundle, or folders that were exported.",
    "simtrace render runs last pictures --size 1280x720 --every 1",
    3,
    3,
};

static bool render(Command *call, const EpisodeArg *episode_arg, CaptureSettings wanted,
                   SensorSet sensors, Error *error)
{
    const LoadedEpisode *loaded = &episode_arg->loaded;
    const EpisodeRow *row = &loaded->episode.row;
    const char *out = call->arguments.items[2];
    CaptureSettings settings =
        capture_settings_or(wanted, capture_settings_or(row->setup.capture, CAPTURE_DEFAULTS));
    RenderExportTotals totals;
    if (!render_export_write(loaded, episode_arg->range, settings, sensors, out, &totals, error))
        return false;
    if (!command_print_json(call, json_pack("{ss sI si si si sI}", "episode_id", row->episode_id,
                                            "images", (json_int_t)totals.images, "width",
                                            settings.width, "height", settings.height, "every",
                                            settings.every, "bytes", (json_int_t)totals.bytes)))
        printf("Drew %" PRId64 " frame%s at %dx%d into %s (%.1f MB)\n", totals.images,
               text_plural(totals.images), settings.width, settings.height, out,
               (double)totals.bytes / 1e6);
    return true;
}

bool cli_render(Command *call, Error *error)
{
    const char *size = NULL, *sensor_list = "rgb,depth,segmentation";
    SensorText sensor_help = sensors_help(sensor_list);
    int64_t every = 0;
    FrameChoice frames = {0};
    const Option own[] = {
        {"--size", "WxH", "image size (default: as recorded, or 320x180)", .text = &size},
        {"--every", "N", "frames from one image to the next (default: as recorded, or 3)",
         .integer = &every, .min = 1, .max = CAPTURE_EVERY_MAX},
        FRAMES_OPTION(frames, FRAMES_HELP),
        {"--sensors", "LIST", sensor_help.text, .text = &sensor_list},
        {0},
    };
    CaptureSettings wanted = {0};
    SensorSet sensors;
    if (!command_parse(call, &USAGE, OPTION_TABLES(own), error) ||
        (size && !capture_size_parse(size, &wanted, error)) ||
        !frame_choice_parse(&frames, error) || !sensors_parse(sensor_list, &sensors, error))
        return false;
    wanted.every = (int32_t)every;
    EpisodeArg episode_arg = {0};
    bool ok = episode_arg_open(&episode_arg, call, &frames, error) &&
              render(call, &episode_arg, wanted, sensors, error);
    episode_arg_close(&episode_arg);
    return ok;
}
