#include <inttypes.h>

#include "client/cli/camera_options.h"
#include "client/cli/commands/commands.h"
#include "client/cli/episode_arg.h"
#include "client/cli/selection.h"
#include "client/dataset/check/check.h"
#include "client/dataset/draw/render_export.h"
#include "common/base/text.h"
#include "proto/messages/recording_options.h"
#include "proto/wire/limits.h"

static const Usage USAGE = {
    "simtrace render",
    "SOURCE EPISODES OUT",
    "Draws episodes from their stored states into the folder OUT: a file for each image and "
    "sensor,\n"
    "render.json with the intrinsics, names and poses, nerfstudio's transforms.json and TUM's\n"
    "poses.tum. EPISODES is an id or last. Or it is several ids, a match's id, --all or --where, "
    "and\n"
    "each episode gets a folder in OUT. So does each camera that has a name.\n"
    "SOURCE is a store, a bundle, or folders that were exported.",
    "simtrace render runs last pictures --size 1280x720 --every 1 --camera chase",
    2,
    SIZE_MAX,
};

typedef struct RenderJob {
    CaptureSettings wanted; // zero for what each episode recorded
    SensorSet sensors;
    FrameChoice frames;
    CameraOptions cameras;
    const char *out;
    bool is_single; // its files go in OUT itself

    Source source;
    LoadedEpisode loaded;
    RenderExportTotals totals;
    json_t *results; // an object for each episode
} RenderJob;

static bool open_source(RenderJob *job, const Command *call, const Selection *selection,
                        Error *error)
{
    // The last argument is no episode.
    Command episodes = *call;
    job->out = call->arguments.items[--episodes.arguments.count];
    if (!selection_is_given(selection, &episodes))
        return error_input(error, "give the episodes and then the folder, as in: simtrace render "
                                  "runs last pictures, or simtrace render runs --all pictures");
    EpisodeFilter filter;
    if (!selection_filter(selection, &episodes, 1, &filter, error) ||
        !source_open(&job->source, call->arguments.items[0], filter, error) ||
        !source_check_not_empty(&job->source, error))
        return false;
    job->is_single = filter.name_count == 1 && !source_is_match_id(filter.names[0]);
    return job->is_single || !source_has(&job->source, job->out) ||
           error_input(error, "%s is an episode. Give the folder to write last", job->out);
}

// Reads the episode, and says what to draw of it.
static bool plan_episode(RenderJob *job, const char *name, ImageRequest *request, Error *error)
{
    if (!source_read(&job->source, name, &job->loaded))
        return loaded_episode_is_valid(&job->loaded, ERROR_INPUT, error);
    const EpisodeRow *row = &job->loaded.episode.row;
    CaptureSettings recorded = capture_settings_or(row->setup.capture, CAPTURE_DEFAULTS);
    *request = (ImageRequest){&job->loaded, capture_settings_or(job->wanted, recorded),
                              job->sensors, &job->cameras.rig};
    return frame_choice_resolve(&job->frames, (FrameRange){0, row->frame_count}, row->episode_id,
                                &request->range, error) &&
           render_export_check(request, error);
}

static bool check_requested_rows(RenderJob *job, const ImageRequest *request, Error *error)
{
    FrameRange read = request->range;
    if (sensors_need_later_moment(job->sensors))
        read.end += MIN(request->settings.every, INT32_MAX - read.end);
    if (job->frames.text)
        check_frames(&job->loaded, read);
    else
        check_rows(&job->loaded);
    return loaded_episode_is_valid(&job->loaded, job->loaded.was_read ? ERROR_FAILED : ERROR_INPUT,
                                   error);
}

static bool render_episode(RenderJob *job, const char *name, const Output *output, Error *error)
{
    ImageRequest request = {0};
    if (!plan_episode(job, name, &request, error) || !check_requested_rows(job, &request, error))
        return false;
    Progress progress = progress_start((int64_t)frame_images_request_count(&request), "images");
    request.progress = job->is_single ? &progress : NULL;
    const char *episode_id = job->loaded.episode.row.episode_id;
    RenderExportTotals totals = {0};
    // A folder's name is unique in its source and safe as a name, which the id in it need not be.
    if (!render_export_write(&request, output, job->is_single ? "" : job->loaded.name, &totals,
                             error))
        return false;
    job->totals.images += totals.images;
    job->totals.bytes += totals.bytes;
    CaptureSettings settings = request.settings;
    json_array_append_new(job->results,
                          json_pack("{ss sI si si si sI}", "episode_id", episode_id, "images",
                                    (json_int_t)totals.images, "width", settings.width, "height",
                                    settings.height, "every", settings.every, "bytes",
                                    (json_int_t)totals.bytes));
    return true;
}

static bool render_all(RenderJob *job, Error *error)
{
    const StringList *names = &job->source.names;
    for (size_t i = 0; i < names->count; i++)
        if (!plan_episode(job, names->items[i], &(ImageRequest){0}, error))
            return false;
    Output output;
    if (!output_open_folder(&output, job->out, "render", error))
        return false;
    Progress progress = progress_start((int64_t)names->count, "episodes");
    bool ok = true;
    for (size_t i = 0; ok && i < names->count; i++) {
        if (!job->is_single)
            progress_update(&progress, (int64_t)i, 0);
        ok = render_episode(job, names->items[i], &output, error);
    }
    progress_erase(&progress);
    return output_finish(&output, ok, error);
}

static void print_result(Command *call, const RenderJob *job)
{
    json_t *first = json_array_get(job->results, 0);
    RenderExportTotals totals = job->totals;
    if (command_print_json(call, job->is_single
                                     ? json_incref(first)
                                     : json_pack("{sI sI sO}", "images", (json_int_t)totals.images,
                                                 "bytes", (json_int_t)totals.bytes, "episodes",
                                                 job->results)))
        return;
    printf("Drew %" PRId64 " frame%s", totals.images, text_plural(totals.images));
    int64_t episodes = (int64_t)json_array_size(job->results);
    if (job->is_single)
        printf(" at %lldx%lld", json_integer_value(json_object_get(first, "width")),
               json_integer_value(json_object_get(first, "height")));
    else
        printf(" of %" PRId64 " episode%s", episodes, text_plural(episodes));
    if (job->cameras.rig.count > 1)
        printf(" from %d cameras", job->cameras.rig.count);
    printf(" into %s (%.1f MB)\n", job->out, (double)totals.bytes / 1e6);
}

bool cli_render(Command *call, Error *error)
{
    const char *size = NULL, *sensor_list = "rgb,depth,segmentation";
    SensorText sensor_help = sensors_help(sensor_list);
    int64_t every = 0;
    RenderJob job = {0};
    const Option own[] = {
        {"--size", "WxH", "image size (default: as recorded, or 320x180)", .text = &size},
        {"--every", "N", "frames from one image to the next (default: as recorded, or 3)",
         .integer = &every, .min = 1, .max = CAPTURE_EVERY_MAX},
        FRAMES_OPTION(job.frames, FRAMES_HELP),
        {"--sensors", "LIST", sensor_help.text, .text = &sensor_list},
        {0},
    };
    Selection selection;
    if (!command_parse(
            call, &USAGE,
            OPTION_TABLES(selection_table(&selection), own, camera_options_table(&job.cameras)),
            error) ||
        (size && !capture_size_parse(size, &job.wanted, error)) ||
        !frame_choice_parse(&job.frames, error) ||
        !sensors_parse(sensor_list, &job.sensors, error) ||
        !camera_options_check(&job.cameras, error))
        return false;
    job.wanted.every = (int32_t)every;
    job.results = json_array();
    bool ok = open_source(&job, call, &selection, error) && render_all(&job, error);
    if (ok)
        print_result(call, &job);
    json_decref(job.results);
    loaded_episode_free(&job.loaded);
    source_close(&job.source);
    return ok;
}
