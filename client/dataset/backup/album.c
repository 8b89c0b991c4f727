#include "client/dataset/backup/album.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/dataset/backup/likeness.h"
#include "client/dataset/check/check.h"
#include "client/dataset/draw/stage.h"
#include "client/work/parallel.h"
#include "common/render/png_decoder.h"
#include "common/render/png_encoder.h"
#include "common/store/layout.h"
#include "proto/recording_options.h"

typedef struct Album {
    const char *store, *earlier;
    const Output *output;
    Source copy;
    struct stat folder_model, file_model;
    BackupTotals *totals;
} Album;

typedef struct Desk {
    Reading reading;
    Image image;
    Stage *stage;
    PngEncoder *encoder;
    bool has_missed;
    int64_t fates[IMAGE_FATES];

    // Of the frame at hand.
    const CaptureRow *capture;
    Bytes files[STORED_SENSOR_COUNT], drawn[STORED_SENSOR_COUNT];
    struct stat statuses[STORED_SENSOR_COUNT]; // in the store
} Desk;

static Path image_in(const char *store, const Desk *desk, Sensor sensor)
{
    return layout_image(store, desk->reading.name, sensor, desk->capture->sim_frame);
}

static bool look_in_store(const Album *album, Desk *desk)
{
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (stat(image_in(album->store, desk, sensor).text, &desk->statuses[sensor]) != 0)
            return false;
    return true;
}

// Only a sound copy is given its original's time, so an equal time vouches for it.
static bool is_unchanged(const char *kept, const struct stat *original)
{
    struct stat status;
    return lstat(kept, &status) == 0 && status.st_size == original->st_size &&
           status.st_mtim.tv_sec == original->st_mtim.tv_sec &&
           status.st_mtim.tv_nsec == original->st_mtim.tv_nsec;
}

static bool share(const Album *album, const Desk *desk)
{
    const char *draft = album->output->draft.text;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        Path kept = image_in(album->earlier, desk, sensor);
        if (!is_unchanged(kept.text, &desk->statuses[sensor]) ||
            link(kept.text, image_in(draft, desk, sensor).text) != 0) {
            unlink(image_in(draft, desk, SENSOR_RGB).text);
            return false;
        }
    }
    return true;
}

static bool has_recorded_pixels(const Desk *desk)
{
    return episode_is_foreign(&desk->reading.episode.row) ||
           image_pixel_hash(&desk->image) == desk->capture->pixel_hash;
}

static bool draw(Desk *desk, Bytes *files)
{
    Error error;
    if (!desk->stage && desk->reading.findings.errors == 0 &&
        !episode_is_foreign(&desk->reading.episode.row) && check_rows(&desk->reading))
        desk->stage = stage_create(&desk->reading.episode, &error);
    if (!desk->stage)
        return false;
    if (!desk->encoder)
        desk->encoder = png_encoder_create(png_best_path());
    stage_draw(desk->stage, desk->capture->sim_frame, &desk->image);
    return has_recorded_pixels(desk) &&
           png_encode_rgb(desk->encoder, &desk->image, &files[SENSOR_RGB], &error) &&
           png_encode_depth(desk->encoder, &desk->image, &files[SENSOR_DEPTH], &error);
}

// To draw and encode is several times quicker than to decode. Another build's bytes may differ,
// though, so after one miss the episode's other images are only decoded.
static bool are_as_drawn(Desk *desk)
{
    bool same = !desk->has_missed && draw(desk, desk->drawn);
    for (Sensor sensor = 0; same && sensor < STORED_SENSOR_COUNT; sensor++) {
        const Bytes *file = &desk->files[sensor], *drawn = &desk->drawn[sensor];
        same = file->count == drawn->count && memcmp(file->items, drawn->items, file->count) == 0;
    }
    desk->has_missed = !same;
    return same;
}

// These two fill the desk's files. The first says whether they are sound.

static bool load(const char *store, Desk *desk)
{
    size_t max_bytes = png_file_max_bytes(desk->image.width, desk->image.height);
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (!file_read(image_in(store, desk, sensor).text, max_bytes, &desk->files[sensor]))
            return false;
    Error error;
    return are_as_drawn(desk) ||
           (png_decode_rgb(bytes_span(&desk->files[SENSOR_RGB]), &desk->image, &error) &&
            png_decode_depth(bytes_span(&desk->files[SENSOR_DEPTH]), &desk->image, &error) &&
            has_recorded_pixels(desk));
}

static void load_what_is_left(const char *store, Desk *desk)
{
    size_t max_bytes = png_file_max_bytes(IMAGE_SIDE_MAX, IMAGE_SIDE_MAX);
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (!file_read(image_in(store, desk, sensor).text, max_bytes, &desk->files[sensor]))
            desk->files[sensor].count = 0;
}

static ImageFate find_files(const Album *album, Desk *desk)
{
    bool is_there = look_in_store(album, desk);
    if (is_there && album->earlier && share(album, desk))
        return IMAGE_SHARED;
    if (is_there && load(album->store, desk))
        return IMAGE_COPIED;
    if ((album->earlier && load(album->earlier, desk)) || load(album->output->place.text, desk) ||
        draw(desk, desk->files))
        return IMAGE_MENDED;
    load_what_is_left(album->store, desk);
    return IMAGE_UNSOUND;
}

static bool keep_frame(const Album *album, Desk *desk)
{
    ImageFate fate = find_files(album, desk);
    desk->fates[fate]++;
    for (Sensor sensor = 0; fate != IMAGE_SHARED && sensor < STORED_SENSOR_COUNT; sensor++)
        if (desk->files[sensor].count > 0 &&
            !likeness_write(image_in(album->output->draft.text, desk, sensor).text,
                            bytes_span(&desk->files[sensor]),
                            fate == IMAGE_COPIED ? &desk->statuses[sensor] : &album->file_model))
            return false;
    return true;
}

static bool make_folders(const Album *album, const char *episode_id)
{
    const char *draft = album->output->draft.text;
    const struct stat *model = &album->folder_model;
    return likeness_make_folder(layout_episode_folder(draft, episode_id).text, model) &&
           likeness_make_folder(layout_sensor_folder(draft, episode_id, SENSOR_RGB).text, model) &&
           likeness_make_folder(layout_sensor_folder(draft, episode_id, SENSOR_DEPTH).text, model);
}

static void clear_desk(Desk *desk)
{
    if (desk->stage)
        stage_destroy(desk->stage);
    desk->stage = NULL;
    desk->has_missed = false;
    image_free(&desk->image);
    memset(desk->fates, 0, sizeof desk->fates);
}

static bool keep_images(const Album *album, Desk *desk)
{
    const Episode *episode = &desk->reading.episode;
    desk->image = image_create(episode->row.setup.capture.width, episode->row.setup.capture.height);
    bool ok = make_folders(album, desk->reading.name);
    array_for_each (capture, &episode->rows.captures) {
        desk->capture = capture;
        ok = ok && (capture->dropped || keep_frame(album, desk));
    }
    return ok;
}

static bool keep_episode(void *context, void *memory, size_t index, Error *error)
{
    const Album *album = context;
    Desk *desk = memory;
    clear_desk(desk);
    const EpisodeRow *row = &desk->reading.episode.row;
    const char *id = album->copy.names.items[index];
    if (!source_read(&album->copy, id, &desk->reading) ||
        !capture_settings_check(row->setup.capture, error))
        return error_failed(error,
                            "the rows of %s cannot be read, so no backup was written or replaced. "
                            "See: simtrace validate %s %s",
                            id, album->store, id);
    if (row->setup.capture.width > 0 && !keep_images(album, desk))
        return output_failed(album->output, error);
    // Another engine's episode is kept with its own files.
    return !episode_is_foreign(row) ||
           likeness_copy_folder(
               layout_episode_folder(album->store, id).text,
               layout_episode_folder(album->output->draft.text, id).text,
               (const char *const[]){SENSOR_NAMES[SENSOR_RGB], SENSOR_NAMES[SENSOR_DEPTH], NULL},
               error);
}

static bool count_fates(void *context, void *memory, size_t index, Error *error)
{
    (void)index, (void)error;
    for (ImageFate fate = 0; fate < IMAGE_FATES; fate++)
        ((Album *)context)->totals->images[fate] += ((Desk *)memory)->fates[fate];
    return true;
}

static void tidy_desk(void *memory)
{
    Desk *desk = memory;
    clear_desk(desk);
    reading_free(&desk->reading);
    if (desk->encoder)
        png_encoder_destroy(desk->encoder);
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        array_free(&desk->files[sensor]);
        array_free(&desk->drawn[sensor]);
    }
}

bool album_copy(const char *store, const char *earlier, const Output *output, BackupTotals *totals,
                Error *error)
{
    Album album = {store, earlier, output, .totals = totals};
    const char *draft = output->draft.text;
    if (stat(draft, &album.folder_model) != 0 ||
        stat(path_join(draft, STORE_DATABASE).text, &album.file_model) != 0 ||
        !likeness_make_folder(path_join(draft, STORE_EPISODES).text, &album.folder_model))
        return output_failed(output, error);
    album.file_model.st_mtim.tv_nsec = UTIME_OMIT;
    bool ok = source_open_store(&album.copy, draft,
                                (Choice){.where = "capture_frames OR NOT sim_version"}, error);
    Progress progress = progress_start((int64_t)album.copy.names.count, "episodes");
    ok = ok && parallel_run(&(Parallel){album.copy.names.count, &album, sizeof(Desk), keep_episode,
                                        count_fates, tidy_desk, &progress},
                            error);
    source_close(&album.copy);
    return ok;
}
