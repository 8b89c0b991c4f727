#include "client/dataset/draw/render_export.h"

#include <inttypes.h>
#include <stdio.h>

#include "client/dataset/draw/label_names.h"
#include "client/dataset/draw/pose_files.h"
#include "client/util/json_text.h"

#define INDEX_NAME "render.json"
#define INDEX_SCHEMA_VERSION 1

// The files are written as the images come, because an episode may have hundreds of thousands.
typedef struct CameraFolder {
    Path name; // within the output
    FILE *index, *tum;
    FILE *transforms; // NULL without RGB
    int64_t images;
} CameraFolder;

typedef struct RenderExport {
    ImageRequest request;
    const Output *output;
    CameraFolder folders[RIG_CAMERAS_MAX];
    int64_t bytes;
    Bytes text;
} RenderExport;

static bool wants(const RenderExport *rendering, Sensor sensor)
{
    return rendering->request.sensors & SENSOR_BIT(sensor);
}

static bool flush_text(RenderExport *rendering, FILE *file, Error *error)
{
    Span text = bytes_span(&rendering->text);
    rendering->text.count = 0;
    return fwrite(text.data, text.size, 1, file) == 1 || output_failed(rendering->output, error);
}

// render.json

// Everything up to the first entry of "images".
static void put_index_opening(RenderExport *rendering, CameraDef lens, const LabelNames *names)
{
    const EpisodeRow *row = &rendering->request.loaded->episode.row;
    CaptureSettings settings = rendering->request.settings;
    int32_t render_version =
        episode_is_foreign(row) ? 0 : render_version_to_draw(row->spec.render_version);
    json_t *opening = json_pack(
        "{si ss si si so so sf sO* sO* s[]}", "schema_version", INDEX_SCHEMA_VERSION, "episode_id",
        row->episode_id, "render_version", render_version, "every", settings.every, "sensors",
        frame_images_sensors_json(rendering->request.sensors), "camera_intrinsics",
        frame_images_intrinsics_json(lens, settings.width, settings.height), "depth_max_cm",
        DEPTH_RANGE_CM, "segmentation_names", names->segments, "class_names", names->classes,
        "images");
    json_text_document(&rendering->text, opening);
    rendering->text.count -= strlen("]\n}\n");
    json_decref(opening);
}

static void put_vec3(Bytes *out, const char *key, Vec3 value)
{
    value = vec3_without_negative_zero(value);
    bytes_format(out, ",\"%s\":[", key);
    json_text_numbers(out, (const double[]){value.x, value.y, value.z}, 3);
    array_push(out, ']');
}

static void put_index_entry(RenderExport *rendering, const FrameImage *picture)
{
    Bytes *out = &rendering->text;
    bytes_format(out, "{\"sim_frame\":%d", picture->sim_frame);
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++)
        if (wants(rendering, sensor))
            bytes_format(out, ",\"%s_path\":\"%s\"", SENSORS[sensor].name,
                         layout_image_name(sensor, picture->sim_frame).text);
    if (picture->has_pixel_hash)
        bytes_format(out, ",\"pixel_hash\":\"%016" PRIx64 "\"", picture->pixel_hash);
    Camera camera = picture->camera;
    Basis axes = camera_axes(camera);
    put_vec3(out, "position_cm", camera.position_cm);
    put_vec3(out, "rotation_deg", (Vec3){camera.pitch_deg, camera.yaw_deg, camera.roll_deg});
    put_vec3(out, "forward", axes.forward);
    put_vec3(out, "right", axes.right);
    put_vec3(out, "up", axes.up);
    frame_images_put_matrix(out, "camera_to_world", &picture->image, SENSOR_CAMERA_TO_WORLD);
    array_push(out, '}');
}

// A camera's folder

static bool open_file(const RenderExport *rendering, const CameraFolder *folder, const char *name,
                      FILE **file, Error *error)
{
    Path parent = path_join(rendering->output->draft.text, folder->name.text);
    *file = folder_create(parent.text) ? fopen(path_join(parent.text, name).text, "we") : NULL;
    return *file || output_failed(rendering->output, error);
}

static bool open_folder(RenderExport *rendering, int camera_index, const char *episode_folder,
                        const LabelNames *names, Error *error)
{
    const ImageRequest *request = &rendering->request;
    const CameraMount *mount = &request->rig->mounts[camera_index];
    CameraDef lens = camera_or(mount->lens, request->loaded->episode.row.spec.camera);
    CameraFolder *folder = &rendering->folders[camera_index];
    folder->name = path_format(".", "%s/%s", episode_folder, mount->name);
    if (!open_file(rendering, folder, INDEX_NAME, &folder->index, error) ||
        !open_file(rendering, folder, TUM_FILE, &folder->tum, error))
        return false;
    put_index_opening(rendering, lens, names);
    if (!flush_text(rendering, folder->index, error))
        return false;
    if (!wants(rendering, SENSOR_RGB))
        return true;
    pose_files_put_transforms_opening(&rendering->text, lens, request->settings.width,
                                      request->settings.height);
    return open_file(rendering, folder, TRANSFORMS_FILE, &folder->transforms, error) &&
           flush_text(rendering, folder->transforms, error);
}

static bool write_sensor_files(RenderExport *rendering, const CameraFolder *folder,
                               const FrameImage *picture, Error *error)
{
    for (Sensor sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        if (!wants(rendering, sensor))
            continue;
        Path name =
            path_join(folder->name.text, layout_image_name(sensor, picture->sim_frame).text);
        if (!output_write(rendering->output, name.text, bytes_span(&picture->files[sensor]), error))
            return false;
        rendering->bytes += (int64_t)picture->files[sensor].count;
    }
    return true;
}

static bool add_picture(void *context, const FrameImage *picture, Error *error)
{
    RenderExport *rendering = context;
    CameraFolder *folder = &rendering->folders[picture->camera_index];
    Bytes *text = &rendering->text;
    const char *separator = folder->images++ > 0 ? ",\n    " : "\n    ";
    bytes_append_text(text, separator);
    put_index_entry(rendering, picture);
    if (!flush_text(rendering, folder->index, error))
        return false;
    // The world's clock, which the players of a match share.
    double world_frame =
        (double)rendering->request.loaded->episode.row.first_world_frame + picture->sim_frame;
    pose_files_put_tum_line(text, world_frame / FRAMES_PER_SECOND, picture->camera);
    if (!flush_text(rendering, folder->tum, error) ||
        !write_sensor_files(rendering, folder, picture, error))
        return false;
    if (!folder->transforms)
        return true;
    bytes_append_text(text, separator);
    pose_files_put_transform(text, layout_image_name(SENSOR_RGB, picture->sim_frame).text,
                             picture->camera);
    return flush_text(rendering, folder->transforms, error);
}

// The file may be NULL. An earlier failure keeps its error.
static bool close_file(const Output *output, FILE *file, const char *ending, bool ok, Error *error)
{
    if (!file)
        return ok;
    ok = ok && (fputs(ending, file) >= 0 || output_failed(output, error));
    bool is_closed = fclose(file) == 0;
    return ok && (is_closed || output_failed(output, error));
}

bool render_export_check(const ImageRequest *request, Error *error)
{
    FrameRange range = request->range;
    if (frame_images_request_count(request) == 0 && range.first < range.end)
        return error_input(error,
                           "--frames %d:%d has no image, because there is one at every multiple of "
                           "%d. Give a wider range, or --every 1",
                           range.first, range.end, request->settings.every);
    return frame_images_can_run(request, error);
}

bool render_export_write(const ImageRequest *request, const Output *output, const char *folder,
                         RenderExportTotals *totals, Error *error)
{
    const Episode *episode = &request->loaded->episode;
    RenderExport rendering = {*request, output};
    rendering.request.always_draw = !episode_is_foreign(&episode->row);
    rendering.request.context = &rendering;
    rendering.request.take = add_picture;

    LabelNames names = {0};
    bool ok = episode_is_foreign(&episode->row) ||
              label_names_read(episode, request->range, request->rig, &names, error);
    for (int i = 0; ok && i < request->rig->count; i++)
        ok = open_folder(&rendering, i, folder, &names, error);
    label_names_free(&names);
    ok = ok && frame_images_run(&rendering.request, error);
    for (int i = 0; i < request->rig->count; i++) {
        ok = close_file(output, rendering.folders[i].index, "\n  ]\n}\n", ok, error);
        ok = close_file(output, rendering.folders[i].transforms, "\n  ]\n}\n", ok, error);
        ok = close_file(output, rendering.folders[i].tum, "", ok, error);
    }
    array_free(&rendering.text);
    totals->images += rendering.folders[0].images;
    totals->bytes += rendering.bytes;
    return ok;
}
