// The rules for image files. Each is decoded to its last byte.
#include <inttypes.h>

#include "client/dataset/check/check.h"
#include "client/dataset/check/rules.h"
#include "client/dataset/draw/stage.h"
#include "client/work/parallel.h"
#include "common/base/text.h"
#include "common/render/png_decoder.h"
#include "common/render/renderer.h"
#include "common/store/layout.h"
#include "proto/recording_options.h"

typedef struct ImageCheck {
    Reading *reading;
    bool reads_files;
    bool can_draw; // the same pixels as were recorded
} ImageCheck;

typedef struct Desk {
    Image image;
    Bytes file;
    Stage *stage;

    Error faults[STORED_SENSOR_COUNT];
    uint64_t files_hash, drawn_hash;
} Desk;

static void tidy_desk(void *memory)
{
    Desk *desk = memory;
    image_free(&desk->image);
    array_free(&desk->file);
    if (desk->stage)
        stage_destroy(desk->stage);
}

static void decode(const Reading *reading, Desk *desk, Sensor sensor, int32_t sim_frame)
{
    Error *fault = &desk->faults[sensor];
    if (reading_load_file(reading, layout_image_name(sensor, sim_frame).text,
                          png_file_max_bytes(desk->image.width, desk->image.height), &desk->file,
                          fault) &&
        (sensor == SENSOR_RGB ? png_decode_rgb : png_decode_depth)(bytes_span(&desk->file),
                                                                   &desk->image, fault))
        fault->kind = ERROR_NONE;
}

static bool inspect(void *context, void *memory, size_t index, Error *error)
{
    const ImageCheck *check = context;
    const Episode *episode = &check->reading->episode;
    const CaptureRow *capture = &episode->rows.captures.items[index];
    Desk *desk = memory;
    if (capture->dropped)
        return true;
    if (!desk->image.rgb)
        desk->image =
            image_create(episode->row.setup.capture.width, episode->row.setup.capture.height);
    desk->files_hash = desk->drawn_hash = capture->pixel_hash;
    if (check->reads_files) {
        for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
            decode(check->reading, desk, sensor, capture->sim_frame);
        desk->files_hash = image_pixel_hash(&desk->image);
    }
    if (!check->can_draw)
        return true;
    if (!desk->stage && !(desk->stage = stage_create(episode, error)))
        return false;
    stage_draw(desk->stage, capture->sim_frame, &desk->image);
    desk->drawn_hash = image_pixel_hash(&desk->image);
    return true;
}

static Fault image_fault(Place *place, const Reading *reading, const char *rule, Sensor sensor,
                         int32_t sim_frame)
{
    Fault fault = place_of_file(place, reading, rule, layout_image_name(sensor, sim_frame).text);
    fault.frame = sim_frame;
    if (!episode_is_foreign(&reading->episode.row))
        place_mend_in_store(place, reading, "recapture", &fault);
    return fault;
}

static void judge_pixels(Reading *reading, const Desk *desk, const CaptureRow *capture)
{
    Place place;
    if (desk->drawn_hash != capture->pixel_hash) {
        FAULT_IN_FRAME(reading, "pose", (size_t)capture->sim_frame,
                       "the stored state does not give the image that was recorded, so the row or "
                       "its pixel hash has been changed");
    } else if (desk->files_hash != capture->pixel_hash) {
        Fault fault = image_fault(&place, reading, "pixel_hash", SENSOR_RGB, capture->sim_frame);
        // The folder's format has no hashes. Ours come from the replay archive.
        if (reading->source->kind == SOURCE_FOLDERS)
            fault.severity = SEVERITY_WARNING;
        findings_add(&reading->findings, fault,
                     "it or its depth image has been changed: their pixel hash is %016" PRIx64
                     ", not %016" PRIx64,
                     desk->files_hash, capture->pixel_hash);
    }
}

static bool judge(void *context, void *memory, size_t index, Error *error)
{
    (void)error;
    const ImageCheck *check = context;
    Reading *reading = check->reading;
    const Desk *desk = memory;
    const CaptureRow *capture = &reading->episode.rows.captures.items[index];
    Place place;
    if (capture->dropped && !check->reads_files)
        return true;
    if (capture->dropped) {
        Fault fault = image_fault(&place, reading, "dropped", SENSOR_RGB, capture->sim_frame);
        // Whatever cut the episode short took these with it.
        if (reading->episode.row.status == STATUS_INCOMPLETE)
            fault.severity = SEVERITY_WARNING;
        findings_add(&reading->findings, fault, "the capture was dropped");
        return true;
    }
    bool decoded = true;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        if (desk->faults[sensor].kind == ERROR_NONE)
            continue;
        decoded = false;
        findings_add(&reading->findings,
                     image_fault(&place, reading, "image", sensor, capture->sim_frame),
                     "the image %s", desk->faults[sensor].message);
    }
    if (decoded && !episode_is_foreign(&reading->episode.row))
        judge_pixels(reading, desk, capture);
    return true;
}

static bool check_each_capture(Reading *reading, bool reads_files)
{
    const EpisodeRow *row = &reading->episode.row;
    Error error;
    // The images of an episode that is recording are still coming.
    if (!reading->was_read || row->status == STATUS_RECORDING)
        return reading->findings.errors == 0;
    ImageCheck check = {reading, reads_files,
                        .can_draw = reading->findings.errors == 0 && !episode_is_foreign(row) &&
                                    render_version_is_known(row->render_version)};
    bool has_size =
        row->setup.capture.width > 0 && capture_settings_check(row->setup.capture, &error);
    if (has_size && (reads_files || check.can_draw) &&
        !parallel_run(&(Parallel){reading->episode.rows.captures.count, &check, sizeof(Desk),
                                  inspect, judge, tidy_desk},
                      &error))
        FAULT_IN_ROW(reading, "image", "its images could not be checked: %s", error.message);
    if (reads_files)
        check_files(reading);
    return reading->findings.errors == 0;
}

bool check_images(Reading *reading)
{
    return check_each_capture(reading, reading->folder.text[0] != '\0');
}

bool check_before_drawing(Reading *reading)
{
    return check_rows(reading) &&
           (episode_is_foreign(&reading->episode.row) ? check_images(reading)
                                                      : check_each_capture(reading, false));
}
