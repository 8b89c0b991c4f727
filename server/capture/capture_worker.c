#include "server/capture/capture_worker.h"

#include <errno.h>
#include <unistd.h>

#include "common/asset/asset_cache.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/codec/scene_codec.h"
#include "common/image/png_encoder.h"
#include "common/render/renderer.h"
#include "common/store/layout.h"
#include "proto/messages/recording_options.h"

typedef struct OpenStream {
    char episode_id[ID_SIZE];
    PawnId pawn;
    int32_t width, height, render_version;
    CameraDef camera;
    Scene built;
} OpenStream;

struct CaptureWorker {
    const char *store;
    Map streams;
    AssetSet assets;
    Renderer *renderer;
    PngEncoder *encoder;

    // Reused from image to image.
    Image image;
    Bytes file;
    Snapshot snapshot;
    Scene scene;
};

CaptureWorker *capture_worker_create(const char *store)
{
    CaptureWorker *worker = memory_new(1, sizeof *worker);
    worker->store = store;
    worker->renderer = renderer_create(render_best_path());
    worker->encoder = png_encoder_create(png_best_path());
    return worker;
}

static void destroy_stream(OpenStream *capture_stream)
{
    if (capture_stream)
        scene_free(&capture_stream->built);
    free(capture_stream);
}

void capture_worker_destroy(CaptureWorker *worker)
{
    for (size_t i = 0; i < worker->streams.capacity; i++)
        destroy_stream(worker->streams.slots[i].value);
    map_free(&worker->streams);
    asset_set_free(&worker->assets);
    renderer_destroy(worker->renderer);
    png_encoder_destroy(worker->encoder);
    image_free(&worker->image);
    array_free(&worker->file);
    snapshot_free(&worker->snapshot);
    scene_free(&worker->scene);
    free(worker);
}

bool capture_worker_add_asset(CaptureWorker *worker, Span bytes, Error *error)
{
    Asset *asset = asset_create(bytes, error);
    if (asset)
        asset_set_add(&worker->assets, asset);
    asset_release(asset);
    return asset != NULL;
}

void capture_worker_forget_assets(CaptureWorker *worker)
{
    asset_set_free(&worker->assets);
}

bool capture_worker_open_stream(CaptureWorker *worker, const CaptureOpen *open, Error *error)
{
    if (!layout_is_episode_id(open->episode_id) || open->width == 0)
        return error_input(error, "a capture stream needs an episode id and a size");
    OpenStream capture_stream = {.pawn = open->pawn,
                                 .width = open->width,
                                 .height = open->height,
                                 .render_version = open->render_version,
                                 .camera = camera_or(open->camera, CAMERA_DEFAULT)};
    TEXT_COPY(capture_stream.episode_id, open->episode_id);
    if (!capture_settings_check((CaptureSettings){open->width, open->height}, error) ||
        !camera_check(open->camera, error) ||
        !scene_decode(open->scene, &worker->assets, &capture_stream.built, error))
        return false;
    capture_worker_close_stream(worker, open->capture_stream);
    map_put(&worker->streams, (uint64_t)open->capture_stream,
            memory_copy(&capture_stream, sizeof capture_stream));
    return true;
}

void capture_worker_close_stream(CaptureWorker *worker, CaptureStreamId capture_stream)
{
    destroy_stream(map_get(&worker->streams, (uint64_t)capture_stream));
    map_remove(&worker->streams, (uint64_t)capture_stream);
}

static bool read_snapshot(Span bytes, Snapshot *snapshot, Error *error)
{
    Document document;
    if (!document_parse(&document, bytes, error))
        return false;
    bool failed = false;
    snapshot_read(&(Cursor){&document.data, 1, &failed}, snapshot);
    document_free(&document);
    return !failed || error_input(error, "the snapshot is malformed");
}

// Frames may come in any order, so each starts from the scene as it was built.
static const Scene *set_scene(CaptureWorker *worker, OpenStream *capture_stream)
{
    capture_stream->built.clock_frames = worker->snapshot.world_frame;
    if (worker->snapshot.actors.count == 0)
        return &capture_stream->built;
    Scene *scene = &worker->scene;
    scene->sky = capture_stream->built.sky;
    scene_rewind(scene, &capture_stream->built);
    return snapshot_apply(&worker->snapshot, scene, &worker->assets) ? scene : NULL;
}

static bool draw_view(CaptureWorker *worker, OpenStream *capture_stream, Error *error)
{
    const PawnState *pawn = snapshot_find_pawn(&worker->snapshot, capture_stream->pawn);
    const Scene *scene = set_scene(worker, capture_stream);
    if (!pawn || !scene)
        return error_input(error, "the snapshot does not fit its scene");
    if (worker->image.width != capture_stream->width ||
        worker->image.height != capture_stream->height) {
        image_free(&worker->image);
        worker->image = image_create(capture_stream->width, capture_stream->height);
    }
    renderer_set_version(worker->renderer, capture_stream->render_version);
    renderer_set_lens(worker->renderer, capture_stream->camera);
    renderer_draw(worker->renderer, scene, pawn_camera(pawn), &worker->image);
    return true;
}

static bool write_image(CaptureWorker *worker, const OpenStream *capture_stream, Sensor sensor,
                        int32_t sim_frame, CaptureDrawn *drawn, Error *error)
{
    if (!(sensor == SENSOR_RGB ? png_encode_rgb : png_encode_depth)(worker->encoder, &worker->image,
                                                                    &worker->file, error))
        return false;
    Path path = layout_image(worker->store, capture_stream->episode_id, sensor, sim_frame);
    bool written = file_write(path.text, bytes_span(&worker->file));
    // The episode's folders are made on demand, but never a store that has gone.
    if (!written && errno == ENOENT && access(worker->store, F_OK) == 0) {
        Path folder = layout_sensor_folder(worker->store, capture_stream->episode_id, sensor);
        written = folder_create(folder.text) && file_write(path.text, bytes_span(&worker->file));
    }
    drawn->image_bytes += (int64_t)worker->file.count;
    return written || error_failed(error, "%s: %s", strerror(errno), path.text);
}

CaptureDrawn capture_worker_draw(CaptureWorker *worker, const CaptureDraw *draw)
{
    OpenStream *capture_stream = map_get(&worker->streams, (uint64_t)draw->capture_stream);
    if (!capture_stream)
        return (CaptureDrawn){.error = "the capture stream is not open"};
    CaptureDrawn drawn = {0};
    Error error;
    if (read_snapshot(draw->snapshot, &worker->snapshot, &error) &&
        draw_view(worker, capture_stream, &error) &&
        write_image(worker, capture_stream, SENSOR_RGB, draw->sim_frame, &drawn, &error) &&
        write_image(worker, capture_stream, SENSOR_DEPTH, draw->sim_frame, &drawn, &error)) {
        drawn.pixel_hash = image_pixel_hash(&worker->image);
        return drawn;
    }
    Path rgb = layout_image(worker->store, capture_stream->episode_id, SENSOR_RGB, draw->sim_frame);
    unlink(rgb.text);
    drawn.image_bytes = 0;
    TEXT_COPY(drawn.error, error.message);
    return drawn;
}
