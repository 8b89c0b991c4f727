#include "server/capture/studio.h"

#include <errno.h>
#include <unistd.h>

#include "common/asset/holding.h"
#include "common/base/map.h"
#include "common/base/text.h"
#include "common/render/png_encoder.h"
#include "common/render/renderer.h"
#include "common/store/layout.h"
#include "proto/recording_options.h"
#include "proto/scene_codec.h"

typedef struct OpenFilm {
    char episode_id[ID_SIZE];
    PawnId pawn;
    int32_t width, height, render_version;
    Scene built;
} OpenFilm;

struct Studio {
    const char *store;
    Map films;
    AssetSet assets;
    Renderer *renderer;
    PngEncoder *encoder;

    // Reused from image to image.
    Image image;
    Bytes file;
    Snapshot snapshot;
    Scene scene;
};

Studio *studio_create(const char *store)
{
    Studio *studio = memory_new(1, sizeof *studio);
    studio->store = store;
    studio->renderer = renderer_create(render_best_path());
    studio->encoder = png_encoder_create(png_best_path());
    return studio;
}

static void destroy_film(OpenFilm *film)
{
    if (film)
        scene_free(&film->built);
    free(film);
}

void studio_destroy(Studio *studio)
{
    for (size_t i = 0; i < studio->films.capacity; i++)
        destroy_film(studio->films.slots[i].value);
    map_free(&studio->films);
    asset_set_free(&studio->assets);
    renderer_destroy(studio->renderer);
    png_encoder_destroy(studio->encoder);
    image_free(&studio->image);
    array_free(&studio->file);
    snapshot_free(&studio->snapshot);
    scene_free(&studio->scene);
    free(studio);
}

bool studio_add_asset(Studio *studio, Span bytes, Error *error)
{
    Asset *asset = asset_create(bytes, error);
    if (asset)
        asset_set_add(&studio->assets, asset);
    asset_release(asset);
    return asset != NULL;
}

void studio_forget_assets(Studio *studio)
{
    asset_set_free(&studio->assets);
}

bool studio_open_film(Studio *studio, const FilmOpen *open, Error *error)
{
    if (!layout_is_episode_id(open->episode_id) || open->width == 0)
        return error_input(error, "a film needs an episode id and a size");
    OpenFilm film = {.pawn = open->pawn,
                     .width = open->width,
                     .height = open->height,
                     .render_version = open->render_version};
    TEXT_COPY(film.episode_id, open->episode_id);
    if (!capture_settings_check((CaptureSettings){open->width, open->height}, error) ||
        !scene_decode(open->scene, &studio->assets, &film.built, error))
        return false;
    studio_close_film(studio, open->film);
    map_put(&studio->films, (uint64_t)open->film, memory_copy(&film, sizeof film));
    return true;
}

void studio_close_film(Studio *studio, FilmId film)
{
    destroy_film(map_get(&studio->films, (uint64_t)film));
    map_remove(&studio->films, (uint64_t)film);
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
static const Scene *set_scene(Studio *studio, const OpenFilm *film)
{
    if (studio->snapshot.actors.count == 0)
        return &film->built;
    Scene *scene = &studio->scene;
    scene->sky = film->built.sky;
    scene_rewind(scene, &film->built);
    return snapshot_apply(&studio->snapshot, scene, &studio->assets) ? scene : NULL;
}

static bool draw_view(Studio *studio, OpenFilm *film, Error *error)
{
    const PawnState *pawn = snapshot_find_pawn(&studio->snapshot, film->pawn);
    const Scene *scene = set_scene(studio, film);
    if (!pawn || !scene)
        return error_input(error, "the snapshot does not fit its scene");
    if (studio->image.width != film->width || studio->image.height != film->height) {
        image_free(&studio->image);
        studio->image = image_create(film->width, film->height);
    }
    renderer_set_version(studio->renderer, film->render_version);
    renderer_draw(studio->renderer, scene, pawn_camera(pawn), &studio->image);
    return true;
}

static bool write_image(Studio *studio, const OpenFilm *film, Sensor sensor, int32_t sim_frame,
                        FilmDrawn *drawn, Error *error)
{
    if (!(sensor == SENSOR_RGB ? png_encode_rgb : png_encode_depth)(studio->encoder, &studio->image,
                                                                    &studio->file, error))
        return false;
    Path path = layout_image(studio->store, film->episode_id, sensor, sim_frame);
    bool written = file_write(path.text, bytes_span(&studio->file));
    // The episode's folders are made on demand, but never a store that has gone.
    if (!written && errno == ENOENT && access(studio->store, F_OK) == 0) {
        Path folder = layout_sensor_folder(studio->store, film->episode_id, sensor);
        written = folder_create(folder.text) && file_write(path.text, bytes_span(&studio->file));
    }
    drawn->image_bytes += (int64_t)studio->file.count;
    return written || error_failed(error, "%s: %s", strerror(errno), path.text);
}

FilmDrawn studio_draw(Studio *studio, const FilmDraw *draw)
{
    OpenFilm *film = map_get(&studio->films, (uint64_t)draw->film);
    if (!film)
        return (FilmDrawn){.error = "the film is not open"};
    FilmDrawn drawn = {0};
    Error error;
    if (read_snapshot(draw->snapshot, &studio->snapshot, &error) &&
        draw_view(studio, film, &error) &&
        write_image(studio, film, SENSOR_RGB, draw->sim_frame, &drawn, &error) &&
        write_image(studio, film, SENSOR_DEPTH, draw->sim_frame, &drawn, &error)) {
        drawn.pixel_hash = image_pixel_hash(&studio->image);
        return drawn;
    }
    Path rgb = layout_image(studio->store, film->episode_id, SENSOR_RGB, draw->sim_frame);
    unlink(rgb.text);
    drawn.image_bytes = 0;
    TEXT_COPY(drawn.error, error.message);
    return drawn;
}
