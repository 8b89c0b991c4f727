#include "client/dataset/backup/backup_images.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/dataset/backup/copy_permissions.h"
#include "client/dataset/check/check.h"
#include "client/dataset/draw/scene_playback.h"
#include "client/util/interrupt.h"
#include "client/util/parallel.h"
#include "common/image/png_decoder.h"
#include "common/image/png_encoder.h"
#include "common/store/episode_rows.h"
#include "common/store/layout.h"
#include "proto/messages/recording_options.h"

typedef struct BackupImages {
    const char *store, *earlier;
    const Output *output;
    Source copy;
    struct stat folder_model, file_model;
    int64_t *counts; // by ImageCopyResult
} BackupImages;

typedef struct BackupWorker {
    LoadedEpisode loaded;
    RowBatch chunk;
    Image image;
    ScenePlayback *playback;
    PngEncoder *encoder;
    bool has_missed;
    int64_t result_counts[IMAGE_RESULT_COUNT];

    // Of the current frame.
    const CaptureRow *capture; // in `chunk`
    Bytes files[STORED_SENSOR_COUNT], drawn[STORED_SENSOR_COUNT];
    struct stat statuses[STORED_SENSOR_COUNT]; // in the store
} BackupWorker;

static Path image_in(const char *store, const BackupWorker *worker, Sensor sensor)
{
    return layout_image(store, worker->loaded.name, sensor, worker->capture->sim_frame);
}

static bool look_in_store(const BackupImages *copier, BackupWorker *worker)
{
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (stat(image_in(copier->store, worker, sensor).text, &worker->statuses[sensor]) != 0)
            return false;
    return true;
}

// Only a valid copy is given its original's time, so an equal time shows that it is valid.
static bool is_unchanged(const char *kept, const struct stat *original)
{
    struct stat status;
    return lstat(kept, &status) == 0 && status.st_size == original->st_size &&
           status.st_mtim.tv_sec == original->st_mtim.tv_sec &&
           status.st_mtim.tv_nsec == original->st_mtim.tv_nsec;
}

static bool link_to_earlier(const BackupImages *copier, const BackupWorker *worker)
{
    const char *draft = copier->output->draft.text;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        Path kept = image_in(copier->earlier, worker, sensor);
        if (!is_unchanged(kept.text, &worker->statuses[sensor]) ||
            link(kept.text, image_in(draft, worker, sensor).text) != 0) {
            unlink(image_in(draft, worker, SENSOR_RGB).text);
            return false;
        }
    }
    return true;
}

static bool has_recorded_pixels(const BackupWorker *worker)
{
    return episode_is_foreign(&worker->loaded.episode.row) ||
           image_pixel_hash(&worker->image) == worker->capture->pixel_hash;
}

static bool draw(BackupWorker *worker, Bytes *files)
{
    Error error;
    if (!worker->playback && worker->loaded.findings.errors == 0 &&
        !episode_is_foreign(&worker->loaded.episode.row) && check_rows(&worker->loaded))
        worker->playback = scene_playback_create(&worker->loaded.episode, &error);
    if (!worker->playback)
        return false;
    if (!worker->encoder)
        worker->encoder = png_encoder_create(png_best_path());
    return scene_playback_draw(worker->playback, worker->capture->sim_frame, &worker->image,
                               &error) &&
           has_recorded_pixels(worker) &&
           png_encode_rgb(worker->encoder, &worker->image, &files[SENSOR_RGB], &error) &&
           png_encode_depth(worker->encoder, &worker->image, &files[SENSOR_DEPTH], &error);
}

// To draw and encode is several times quicker than to decode. Another build's bytes may differ,
// though, so after one miss the episode's other images are only decoded.
static bool are_as_drawn(BackupWorker *worker)
{
    bool same = !worker->has_missed && draw(worker, worker->drawn);
    for (Sensor sensor = 0; same && sensor < STORED_SENSOR_COUNT; sensor++) {
        const Bytes *file = &worker->files[sensor], *drawn = &worker->drawn[sensor];
        same = file->count == drawn->count && memcmp(file->items, drawn->items, file->count) == 0;
    }
    worker->has_missed = !same;
    return same;
}

// These two fill the worker's files. The first says whether they are valid.

static bool load(const char *store, BackupWorker *worker)
{
    size_t max_bytes = png_file_max_bytes(worker->image.width, worker->image.height);
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (!file_read(image_in(store, worker, sensor).text, max_bytes, &worker->files[sensor]))
            return false;
    Error error;
    return are_as_drawn(worker) ||
           (png_decode_rgb(bytes_span(&worker->files[SENSOR_RGB]), &worker->image, &error) &&
            png_decode_depth(bytes_span(&worker->files[SENSOR_DEPTH]), &worker->image, &error) &&
            has_recorded_pixels(worker));
}

static void load_what_is_left(const char *store, BackupWorker *worker)
{
    size_t max_bytes = png_file_max_bytes(IMAGE_SIDE_MAX, IMAGE_SIDE_MAX);
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (!file_read(image_in(store, worker, sensor).text, max_bytes, &worker->files[sensor]))
            worker->files[sensor].count = 0;
}

static ImageCopyResult find_files(const BackupImages *copier, BackupWorker *worker)
{
    bool is_there = look_in_store(copier, worker);
    if (is_there && copier->earlier && link_to_earlier(copier, worker))
        return IMAGE_SHARED;
    if (is_there && load(copier->store, worker))
        return IMAGE_COPIED;
    if ((copier->earlier && load(copier->earlier, worker)) ||
        load(copier->output->place.text, worker) || draw(worker, worker->files))
        return IMAGE_REPAIRED;
    load_what_is_left(copier->store, worker);
    return IMAGE_DAMAGED;
}

static bool keep_frame(const BackupImages *copier, BackupWorker *worker)
{
    ImageCopyResult result = find_files(copier, worker);
    worker->result_counts[result]++;
    for (Sensor sensor = 0; result != IMAGE_SHARED && sensor < STORED_SENSOR_COUNT; sensor++)
        if (worker->files[sensor].count > 0 &&
            !permissions_write(image_in(copier->output->draft.text, worker, sensor).text,
                               bytes_span(&worker->files[sensor]),
                               result == IMAGE_COPIED ? &worker->statuses[sensor]
                                                      : &copier->file_model))
            return false;
    return true;
}

static bool make_folders(const BackupImages *copier, const char *episode_id)
{
    const char *draft = copier->output->draft.text;
    const struct stat *model = &copier->folder_model;
    return permissions_make_folder(layout_episode_folder(draft, episode_id).text, model) &&
           permissions_make_folder(layout_sensor_folder(draft, episode_id, SENSOR_RGB).text,
                                   model) &&
           permissions_make_folder(layout_sensor_folder(draft, episode_id, SENSOR_DEPTH).text,
                                   model);
}

static void clear_worker(BackupWorker *worker)
{
    if (worker->playback)
        scene_playback_destroy(worker->playback);
    worker->playback = NULL;
    worker->has_missed = false;
    image_free(&worker->image);
    memset(worker->result_counts, 0, sizeof worker->result_counts);
}

static bool cannot_read(const BackupImages *copier, const char *id, Error *error)
{
    return error_failed(error,
                        "the rows of %s cannot be read, so no backup was written or replaced. "
                        "See: simtrace validate %s %s",
                        id, copier->store, id);
}

static bool keep_images(const BackupImages *copier, BackupWorker *worker, Error *error)
{
    const Episode *episode = &worker->loaded.episode;
    worker->image =
        image_create(episode->row.setup.capture.width, episode->row.setup.capture.height);
    if (!make_folders(copier, worker->loaded.name))
        return output_failed(copier->output, error);
    for (int32_t i = 0; i < episode_chunk_count(episode); i++) {
        if (!interrupt_check(error))
            return false;
        if (!episode_read_chunk(episode, i, &worker->chunk, error))
            return cannot_read(copier, worker->loaded.name, error);
        array_for_each (capture, &worker->chunk.captures) {
            worker->capture = capture;
            if (!capture->dropped && !keep_frame(copier, worker))
                return output_failed(copier->output, error);
        }
    }
    return true;
}

static bool keep_episode(void *context, void *memory, size_t index, Error *error)
{
    const BackupImages *copier = context;
    BackupWorker *worker = memory;
    clear_worker(worker);
    const EpisodeRow *row = &worker->loaded.episode.row;
    const char *id = copier->copy.names.items[index];
    if (!source_read(&copier->copy, id, &worker->loaded) ||
        !capture_settings_check(row->setup.capture, error))
        return cannot_read(copier, id, error);
    if (row->setup.capture.width > 0 && !keep_images(copier, worker, error))
        return false;
    // Another engine's episode is kept with its own files.
    return !episode_is_foreign(row) ||
           permissions_copy_folder(
               layout_episode_folder(copier->store, id).text,
               layout_episode_folder(copier->output->draft.text, id).text,
               (const char *const[]){SENSORS[SENSOR_RGB].name, SENSORS[SENSOR_DEPTH].name, NULL},
               error);
}

static bool count_results(void *context, void *memory, size_t index, Error *error)
{
    (void)index, (void)error;
    for (ImageCopyResult result = 0; result < IMAGE_RESULT_COUNT; result++)
        ((BackupImages *)context)->counts[result] +=
            ((BackupWorker *)memory)->result_counts[result];
    return true;
}

static void cleanup_worker(void *memory)
{
    BackupWorker *worker = memory;
    clear_worker(worker);
    loaded_episode_free(&worker->loaded);
    row_batch_free(&worker->chunk);
    if (worker->encoder)
        png_encoder_destroy(worker->encoder);
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++) {
        array_free(&worker->files[sensor]);
        array_free(&worker->drawn[sensor]);
    }
}

bool backup_images_copy(const char *store, const char *earlier, const Output *output,
                        int64_t counts[IMAGE_RESULT_COUNT], Error *error)
{
    BackupImages copier = {store, earlier, output, .counts = counts};
    const char *draft = output->draft.text;
    if (stat(draft, &copier.folder_model) != 0 ||
        stat(path_join(draft, STORE_DATABASE).text, &copier.file_model) != 0 ||
        !permissions_make_folder(path_join(draft, STORE_EPISODES).text, &copier.folder_model))
        return output_failed(output, error);
    copier.file_model.st_mtim.tv_nsec = UTIME_OMIT;
    bool ok = source_open_store(
        &copier.copy, draft, (EpisodeFilter){.where = "capture_frames OR NOT sim_version"}, error);
    Progress progress = progress_start((int64_t)copier.copy.names.count, "episodes");
    ok = ok && parallel_run(&(Parallel){copier.copy.names.count, &copier, sizeof(BackupWorker),
                                        keep_episode, count_results, cleanup_worker, &progress},
                            error);
    source_close(&copier.copy);
    return ok;
}
