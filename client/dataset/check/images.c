// The rules for image files. Each is decoded to its last byte.
#include <inttypes.h>

#include "client/dataset/check/check.h"
#include "client/dataset/check/rules.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/dataset/read/chunk_pass.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/image/png_decoder.h"
#include "common/render/renderer.h"
#include "common/store/layout.h"
#include "proto/messages/recording_options.h"

typedef struct ImageCheck {
    LoadedEpisode *loaded;
    bool reads_files;
    bool can_draw; // the same pixels as were recorded
} ImageCheck;

typedef struct ImageCheckWorker {
    Image image;
    Bytes file;
    ScenePlayback *playback;
    ChunkPass pass;
    size_t earlier_captures; // in the chunks before the one that it holds

    CaptureRow capture;
    Error faults[STORED_SENSOR_COUNT];
    uint64_t files_hash, drawn_hash;
} ImageCheckWorker;

static void cleanup_worker(void *memory)
{
    ImageCheckWorker *worker = memory;
    image_free(&worker->image);
    array_free(&worker->file);
    chunk_pass_finish(&worker->pass);
    if (worker->playback)
        scene_playback_destroy(worker->playback);
}

static void decode(const LoadedEpisode *loaded, ImageCheckWorker *worker, Sensor sensor,
                   int32_t sim_frame)
{
    Error *fault = &worker->faults[sensor];
    if (loaded_episode_load_file(loaded, layout_image_name(sensor, sim_frame).text,
                                 png_file_max_bytes(worker->image.width, worker->image.height),
                                 &worker->file, fault) &&
        (sensor == SENSOR_RGB ? png_decode_rgb : png_decode_depth)(bytes_span(&worker->file),
                                                                   &worker->image, fault))
        fault->kind = ERROR_NONE;
}

// A worker's indexes only rise.
static bool find_capture(ImageCheckWorker *worker, const Episode *episode, size_t index,
                         Error *error)
{
    ChunkPass *pass = &worker->pass;
    pass->episode = episode;
    while (index - worker->earlier_captures >= pass->rows.captures.count) {
        worker->earlier_captures += pass->rows.captures.count;
        if (!chunk_pass_next(pass, error))
            return !pass->failed && error_failed(error, "its rows changed while they were read");
    }
    worker->capture = pass->rows.captures.items[index - worker->earlier_captures];
    return true;
}

static bool decode_capture(void *context, void *memory, size_t index, Error *error)
{
    const ImageCheck *check = context;
    const Episode *episode = &check->loaded->episode;
    ImageCheckWorker *worker = memory;
    if (!find_capture(worker, episode, index, error))
        return false;
    const CaptureRow *capture = &worker->capture;
    if (capture->dropped)
        return true;
    if (!worker->image.rgb)
        worker->image =
            image_create(episode->row.setup.capture.width, episode->row.setup.capture.height);
    worker->files_hash = worker->drawn_hash = capture->pixel_hash;
    if (check->reads_files) {
        for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
            decode(check->loaded, worker, sensor, capture->sim_frame);
        worker->files_hash = image_pixel_hash(&worker->image);
    }
    if (!check->can_draw)
        return true;
    if (!worker->playback && !(worker->playback = scene_playback_create(episode, error)))
        return false;
    if (!scene_playback_draw(worker->playback, capture->sim_frame, &worker->image, error))
        return false;
    worker->drawn_hash = image_pixel_hash(&worker->image);
    return true;
}

static Fault image_fault(FindingLocation *location, const LoadedEpisode *loaded, const char *rule,
                         Sensor sensor, int32_t sim_frame)
{
    Fault fault =
        finding_location_of_file(location, loaded, rule, layout_image_name(sensor, sim_frame).text);
    fault.frame = sim_frame;
    if (!episode_is_foreign(&loaded->episode.row))
        finding_location_store_fix(location, loaded, "recapture", &fault);
    return fault;
}

static void judge_pixels(LoadedEpisode *loaded, const ImageCheckWorker *worker,
                         const CaptureRow *capture)
{
    FindingLocation location;
    if (worker->drawn_hash != capture->pixel_hash) {
        findings_add(&loaded->findings,
                     finding_location_of_frame(&location, loaded, "pose", capture->sim_frame),
                     "the stored state does not give the image that was recorded, so the row or "
                     "its pixel hash has been changed");
    } else if (worker->files_hash != capture->pixel_hash) {
        Fault fault = image_fault(&location, loaded, "pixel_hash", SENSOR_RGB, capture->sim_frame);
        // The folder's format has no hashes. Ours come from the replay archive.
        if (loaded->source->kind == SOURCE_FOLDERS)
            fault.severity = SEVERITY_WARNING;
        findings_add(&loaded->findings, fault,
                     "it or its depth image has been changed: their pixel hash is %016" PRIx64
                     ", not %016" PRIx64,
                     worker->files_hash, capture->pixel_hash);
    }
}

static bool report_capture(void *context, void *memory, size_t index, Error *error)
{
    (void)index, (void)error;
    const ImageCheck *check = context;
    LoadedEpisode *loaded = check->loaded;
    const ImageCheckWorker *worker = memory;
    const CaptureRow *capture = &worker->capture;
    FindingLocation location;
    if (capture->dropped && !check->reads_files)
        return true;
    if (capture->dropped) {
        Fault fault = image_fault(&location, loaded, "dropped", SENSOR_RGB, capture->sim_frame);
        // Whatever cut the episode short took these with it.
        if (loaded->episode.row.status == STATUS_INCOMPLETE)
            fault.severity = SEVERITY_WARNING;
        findings_add(&loaded->findings, fault, "the capture was dropped");
        return true;
    }
    bool decoded = true;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        if (worker->faults[sensor].kind == ERROR_NONE)
            continue;
        decoded = false;
        findings_add(&loaded->findings,
                     image_fault(&location, loaded, "image", sensor, capture->sim_frame),
                     "the image %s", worker->faults[sensor].message);
    }
    if (decoded && !episode_is_foreign(&loaded->episode.row))
        judge_pixels(loaded, worker, capture);
    return true;
}

static bool check_each_capture(LoadedEpisode *loaded, bool reads_files)
{
    const EpisodeRow *row = &loaded->episode.row;
    Error error;
    // The images of an episode that is recording are still coming.
    if (!loaded->was_read || row->status == STATUS_RECORDING)
        return loaded->findings.errors == 0;
    ImageCheck check = {loaded, reads_files,
                        .can_draw = loaded->findings.errors == 0 && !episode_is_foreign(row) &&
                                    render_version_is_known(row->spec.render_version)};
    bool has_size =
        row->setup.capture.width > 0 && capture_settings_check(row->setup.capture, &error);
    if (has_size && (reads_files || check.can_draw) &&
        !parallel_run(&(Parallel){(size_t)loaded->counts.captures, &check, sizeof(ImageCheckWorker),
                                  decode_capture, report_capture, cleanup_worker},
                      &error))
        findings_add(&loaded->findings,
                     finding_location_of_row(&(FindingLocation){0}, loaded, "image"),
                     "its images could not be checked: %s", error.message);
    if (reads_files)
        check_files(loaded);
    return loaded->findings.errors == 0;
}

bool check_images(LoadedEpisode *loaded)
{
    return check_each_capture(loaded, loaded->folder.text[0] != '\0');
}

bool check_before_drawing(LoadedEpisode *loaded)
{
    return check_rows_and_keep(loaded) &&
           (episode_is_foreign(&loaded->episode.row) ? check_images(loaded)
                                                     : check_each_capture(loaded, false));
}

bool check_episode(const Source *source, const char *name, LoadedEpisode *loaded)
{
    source_read(source, name, loaded);
    check_rows(loaded);
    return check_images(loaded);
}
