#include "client/dataset/transfer/import_files.h"

#include <errno.h>
#include <unistd.h>

#include "client/dataset/check/check.h"
#include "client/dataset/read/unreal_format.h"
#include "client/util/parallel.h"
#include "common/base/text.h"
#include "common/image/png_decoder.h"
#include "common/store/episode_images.h"
#include "common/store/episode_rows.h"

// A file behind a link passes through memory.
#define LINKED_FILE_MAX_BYTES ((size_t)64 * 1024 * 1024)

typedef struct CopyJob {
    const ImportClient *import_client;
    StagedEpisode *staged;
    LoadedEpisode *loaded;
    Error *error;
    RowBatch chunk; // whose images are being copied
    CaptureLog copied;
} CopyJob;

// Our own episodes

typedef struct ImageCopyWorker {
    Bytes pngs[STORED_SENSOR_COUNT];
    Image image;
    bool is_valid;
} ImageCopyWorker;

static bool load_if_valid(const LoadedEpisode *loaded, const CaptureRow *capture,
                          ImageCopyWorker *worker)
{
    CaptureSettings size = loaded->episode.row.setup.capture;
    Error ignored;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        if (!loaded_episode_load_file(loaded, layout_image_name(sensor, capture->sim_frame).text,
                                      png_file_max_bytes(size.width, size.height),
                                      &worker->pngs[sensor], &ignored))
            return false;
    if (!worker->image.rgb)
        worker->image = image_create(size.width, size.height);
    return png_decode_rgb(bytes_span(&worker->pngs[SENSOR_RGB]), &worker->image, &ignored) &&
           png_decode_depth(bytes_span(&worker->pngs[SENSOR_DEPTH]), &worker->image, &ignored) &&
           image_pixel_hash(&worker->image) == capture->pixel_hash;
}

static bool inspect_image(void *context, void *own_worker, size_t index, Error *error)
{
    (void)error;
    const CopyJob *packing = context;
    const CaptureRow *capture = &packing->chunk.captures.items[index];
    ImageCopyWorker *worker = own_worker;
    worker->is_valid = !capture->dropped && load_if_valid(packing->loaded, capture, worker);
    return true;
}

static bool pack_image(void *context, void *own_worker, size_t index, Error *error)
{
    CopyJob *packing = context;
    const ImageCopyWorker *worker = own_worker;
    CaptureRow *capture = &packing->chunk.captures.items[index];
    return (!worker->is_valid || import_client_put_images(packing->import_client, packing->staged,
                                                          capture, worker->pngs, error)) &&
           capture_log_add(&packing->copied, capture, error);
}

static void cleanup_image_worker(void *own_worker)
{
    ImageCopyWorker *worker = own_worker;
    for (Sensor sensor = 0; sensor < STORED_SENSOR_COUNT; sensor++)
        array_free(&worker->pngs[sensor]);
    image_free(&worker->image);
}

static bool pack_valid_images(CopyJob *packing)
{
    Episode *episode = &packing->loaded->episode;
    if (!packing->loaded->folder.text[0] || episode->row.setup.capture.every == 0)
        return true;
    Parallel job = {
        0, packing, sizeof(ImageCopyWorker), inspect_image, pack_image, cleanup_image_worker};
    bool ok = true;
    for (int32_t i = 0; ok && i < episode_chunk_count(episode); i++) {
        ok = episode_read_chunk(episode, i, &packing->chunk, packing->error);
        job.count = packing->chunk.captures.count;
        ok = ok && (job.count == 0 || parallel_run(&job, packing->error));
    }
    row_batch_free(&packing->chunk);
    episode_replace_images(episode, &packing->copied, episode->row.setup.capture);
    return ok;
}

// Foreign episodes

static bool pack_file(void *context, const char *name, const struct stat *status)
{
    const CopyJob *packing = context;
    Path path = path_join(packing->loaded->folder.text, name);
    if (S_ISREG(status->st_mode))
        return import_client_copy_file(packing->import_client, packing->staged, name, path.text,
                                       packing->error);
    Bytes bytes = {0};
    Error *error = packing->error;
    bool ok = loaded_episode_load_file(packing->loaded, name, LINKED_FILE_MAX_BYTES, &bytes, error)
                  ? import_client_put_file(packing->import_client, packing->staged, name,
                                           bytes_span(&bytes), error)
                  : error_failed(error, "%s: it %s", path.text, error->message);
    array_free(&bytes);
    return ok;
}

static bool lies_within(const char *path, const char *folder)
{
    Path inner, outer;
    if (!realpath(path, inner.text) || !realpath(folder, outer.text))
        return false;
    size_t length = strlen(outer.text);
    return strncmp(inner.text, outer.text, length) == 0 &&
           (inner.text[length] == '/' || inner.text[length] == '\0');
}

static bool pack_whole_folder(CopyJob *packing)
{
    const char *folder = packing->loaded->folder.text,
               *store = packing->import_client->staging_dir.store;
    if (lies_within(store, folder))
        return error_failed(packing->error,
                            "the store %s is inside the episode's folder. Choose another place",
                            store);
    packing->staged->images = packing->loaded->episode.row.capture_frames;
    *packing->error = (Error){0};
    if (folder_walk(folder, pack_file, packing))
        return true;
    return packing->error->kind == ERROR_NONE &&
           error_failed(packing->error, "cannot read %s: %s", folder, strerror(errno));
}

static bool pack_foreign(CopyJob *packing)
{
    LoadedEpisode *loaded = packing->loaded;
    if (!loaded->folder.text[0]) {
        episode_forget_images(&loaded->episode);
        return true;
    }
    if (!import_files_check_foreign_images(loaded, packing->error))
        return false;
    // A store has no folder for an episode that came to it in a bundle.
    return access(loaded->folder.text, F_OK) != 0 || pack_whole_folder(packing);
}

bool import_files_check_foreign_images(LoadedEpisode *loaded, Error *error)
{
    check_images(loaded);
    array_for_each (finding, &loaded->findings.listed) {
        if (finding->fault.severity != SEVERITY_ERROR || text_equal(finding->fault.rule, "dropped"))
            continue;
        char description[ERROR_MESSAGE_MAX];
        finding_describe(finding, description, sizeof description);
        return error_failed(
            error,
            "%s. Another engine recorded the episode, so only an intact copy of its "
            "folder can repair it",
            description);
    }
    return true;
}

bool import_files_pack(const ImportClient *import_client, StagedEpisode *staged,
                       LoadedEpisode *loaded, Error *error)
{
    CopyJob packing = {import_client, staged, loaded, error};
    return episode_is_foreign(&loaded->episode.row) ? pack_foreign(&packing)
                                                    : pack_valid_images(&packing);
}

static bool has_manifest(const char *folder)
{
    return access(path_join(folder, FOLDER_MANIFEST).text, F_OK) == 0;
}

bool import_files_is_wanted(const LoadedEpisode *loaded, const char *store, const Episode *stored,
                            int32_t missing)
{
    const EpisodeRow *offered = &loaded->episode.row, *held = &stored->row;
    if (!loaded->folder.text[0])
        return false;
    if (episode_is_foreign(held) && has_manifest(loaded->folder.text) &&
        !has_manifest(layout_episode_folder(store, held->episode_id).text))
        return true;
    if (held->setup.capture.every == 0)
        return offered->capture_frames > 0;
    // Images that the store has are never given up for others.
    bool are_alike =
        offered->spec.render_version == held->spec.render_version &&
        memcmp(&offered->setup.capture, &held->setup.capture, sizeof(CaptureSettings)) == 0;
    return are_alike && missing > offered->capture_dropped;
}
