#include "client/dataset/draw/render_export.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/util/atomic_output.h"
#include "client/util/json_text.h"
#include "common/render/renderer.h"

#define INDEX_NAME "render.json"
#define INDEX_SCHEMA_VERSION 1

typedef struct RenderExport {
    ImageRequest request;
    Output output;
    RenderExportTotals totals;
    // Written as the images come, because an episode may have hundreds of thousands.
    FILE *index;
    Bytes text;
} RenderExport;

static bool wants(const RenderExport *rendering, Sensor sensor)
{
    return rendering->request.sensors & SENSOR_BIT(sensor);
}

static bool flush_text(RenderExport *rendering, Error *error)
{
    Span text = bytes_span(&rendering->text);
    rendering->text.count = 0;
    return fwrite(text.data, text.size, 1, rendering->index) == 1 ||
           output_failed(&rendering->output, error);
}

// Everything up to the first entry of "images".
static bool put_opening(RenderExport *rendering, Error *error)
{
    const Episode *episode = &rendering->request.loaded->episode;
    CaptureSettings settings = rendering->request.settings;
    json_t *names = frame_images_segment_names(episode, rendering->request.range, error);
    if (!names)
        return false;
    json_t *sensors = json_array();
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (wants(rendering, sensor))
            json_array_append_new(sensors, json_string(SENSORS[sensor].name));
    json_t *opening = json_pack(
        "{si ss si si so so sf so s[]}", "schema_version", INDEX_SCHEMA_VERSION, "episode_id",
        episode->row.episode_id, "render_version",
        render_version_to_draw(episode->row.spec.render_version), "every", settings.every,
        "sensors", sensors, "camera_intrinsics",
        frame_images_intrinsics_json(episode->row.spec.camera, settings.width, settings.height),
        "depth_max_cm", DEPTH_RANGE_CM, "segmentation_names", names, "images");
    json_text_document(&rendering->text, opening);
    rendering->text.count -= strlen("]\n}\n");
    json_decref(opening);
    return true;
}

static void put_vec3(Bytes *out, const char *key, Vec3 value)
{
    value = vec3_without_negative_zero(value);
    bytes_format(out, ",\"%s\":[", key);
    json_text_numbers(out, (const double[]){value.x, value.y, value.z}, 3);
    array_push(out, ']');
}

static void put_camera(Bytes *out, Camera camera)
{
    Basis axes = basis_from_view(camera.pitch_deg, camera.yaw_deg);
    put_vec3(out, "position_cm", camera.position_cm);
    put_vec3(out, "rotation_deg", (Vec3){camera.pitch_deg, camera.yaw_deg, 0});
    put_vec3(out, "forward", axes.forward);
    put_vec3(out, "right", axes.right);
    put_vec3(out, "up", axes.up);
}

static bool add_picture(void *context, const FrameImage *picture, Error *error)
{
    RenderExport *rendering = context;
    Bytes *text = &rendering->text;
    bytes_format(text, "%s\n    {\"sim_frame\":%d", rendering->totals.images++ > 0 ? "," : "",
                 picture->sim_frame);
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!wants(rendering, sensor))
            continue;
        ImageName name = layout_image_name(sensor, picture->sim_frame);
        if (!output_write(&rendering->output, name.text, bytes_span(&picture->files[sensor]),
                          error))
            return false;
        rendering->totals.bytes += (int64_t)picture->files[sensor].count;
        bytes_format(text, ",\"%s_path\":\"%s\"", SENSORS[sensor].name, name.text);
    }
    bytes_format(text, ",\"pixel_hash\":\"%016" PRIx64 "\"", picture->pixel_hash);
    put_camera(text, pawn_camera(&picture->rows.frame->state));
    array_push(text, '}');
    return flush_text(rendering, error);
}

static bool write_draft(RenderExport *rendering, Error *error)
{
    rendering->index = fopen(path_join(rendering->output.draft.text, INDEX_NAME).text, "we");
    if (!rendering->index)
        return output_failed(&rendering->output, error);
    bool ok = put_opening(rendering, error) && frame_images_run(&rendering->request, error);
    bytes_append_text(&rendering->text, "\n  ]\n}\n");
    ok = ok && flush_text(rendering, error);
    array_free(&rendering->text);
    bool is_closed = fclose(rendering->index) == 0;
    return ok && (is_closed || output_failed(&rendering->output, error));
}

bool render_export_write(const LoadedEpisode *loaded, FrameRange range, CaptureSettings settings,
                         SensorSet sensors, const char *folder, RenderExportTotals *totals,
                         Error *error)
{
    RenderExport rendering = {{loaded, settings, sensors, .always_draw = true, .range = range,
                               .context = &rendering, .take = add_picture}};
    size_t count = frame_images_request_count(&rendering.request);
    if (count == 0 && range.first < range.end)
        return error_input(error,
                           "--frames %d:%d has no image, because there is one at every multiple of "
                           "%d. Give a wider range, or --every 1",
                           range.first, range.end, settings.every);
    Progress progress = progress_start((int64_t)count, "images");
    rendering.request.progress = &progress;
    bool ok = frame_images_can_run(&rendering.request, error) &&
              output_open_folder(&rendering.output, folder, "render", error) &&
              output_finish(&rendering.output, write_draft(&rendering, error), error);
    *totals = rendering.totals;
    return ok;
}
