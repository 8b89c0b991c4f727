#include "client/dataset/transfer/bundler.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/dataset/check/check.h"
#include "client/util/atomic_output.h"
#include "client/util/parallel.h"
#include "common/archive/bundle.h"
#include "common/asset/asset_cache.h"
#include "common/base/text.h"

typedef struct Bundler {
    const Source *source;
    BundleOptions options;
    Output output;
    int file;
    AssetSet assets_written;
    json_t *pieces_written;
    Progress progress;
    BundleResult *result;
} Bundler;

typedef struct BundleWorker {
    LoadedEpisode loaded;
    bool is_valid, loses_images;
    Error failure;
    Bytes record;
    BundleChunks pieces;
} BundleWorker;

static bool encode(void *context, void *own_worker, size_t index, Error *error)
{
    (void)error;
    const Source *source = ((Bundler *)context)->source;
    BundleWorker *worker = own_worker;
    Episode *episode = &worker->loaded.episode;
    if (source_read(source, source->names.items[index], &worker->loaded))
        check_rows(&worker->loaded);
    worker->is_valid = loaded_episode_is_valid(&worker->loaded, ERROR_FAILED, &worker->failure) &&
                       bundle_can_hold(episode, &worker->failure);
    if (!worker->is_valid)
        return true;
    worker->loses_images = episode_is_foreign(&episode->row) && episode->row.capture_frames > 0;
    if (episode_is_foreign(&episode->row))
        episode_forget_images(episode);
    worker->record.count = 0;
    bundle_chunks_free(&worker->pieces);
    worker->pieces = bundle_chunks_split(episode);
    bundle_put_chunked_episode(&worker->record, episode, &worker->pieces);
    return true;
}

static bool write_bytes(Bundler *bundler, const Bytes *bytes, Error *error)
{
    bundler->result->bytes += (int64_t)bytes->count;
    return file_write_all(bundler->file, bytes_span(bytes)) ||
           output_failed(&bundler->output, error);
}

// After an invalid episode the rest are still read, so that one run names them all.
static bool write_record(void *context, void *own_worker, size_t index, Error *error)
{
    Bundler *bundler = context;
    BundleWorker *worker = own_worker;
    BundleResult *result = bundler->result;
    if (!worker->is_valid) {
        failures_add(&result->skipped, &bundler->progress, bundler->source->names.items[index],
                     worker->failure.message);
        return true;
    }
    if (worker->loses_images && !bundler->options.drop_foreign_images)
        return error_input(error,
                           "another engine recorded %s, so its images cannot be drawn again, and a "
                           "bundle holds none. Nothing was written. To move them, import the store "
                           "or the folders. For the rows alone, add --drop-foreign-images",
                           worker->loaded.episode.row.episode_id);
    result->episodes++;
    result->frames += worker->loaded.episode.row.frame_count;
    result->images_lost += worker->loses_images;
    bundle_put_assets(&worker->record, &worker->loaded.episode, &bundler->assets_written);
    bundle_put_chunks(&worker->record, &worker->pieces, bundler->pieces_written);
    return write_bytes(bundler, &worker->record, error);
}

static void cleanup(void *own_worker)
{
    BundleWorker *worker = own_worker;
    loaded_episode_free(&worker->loaded);
    array_free(&worker->record);
    bundle_chunks_free(&worker->pieces);
}

static bool check_none_refused(const Bundler *bundler, Error *error)
{
    const Failures *invalid = &bundler->result->skipped;
    if (bundler->options.skip_invalid && bundler->result->episodes == 0)
        return error_failed(error, "there is no valid episode, so nothing was written");
    return invalid->count == 0 || bundler->options.skip_invalid ||
           error_failed(error,
                        "%zu episode%s cannot go in the bundle, starting with %s, so nothing was "
                        "written. Add --skip-invalid to leave them out",
                        invalid->count, text_plural((int64_t)invalid->count),
                        invalid->items[0].episode_id);
}

static bool write_contents(Bundler *bundler, Error *error)
{
    size_t count = bundler->source->names.count;
    bundler->progress = progress_start((int64_t)count, "episodes");
    Parallel job = {count,        bundler, sizeof(BundleWorker), encode,
                    write_record, cleanup, &bundler->progress};
    Bytes start = {0}, end = {0};
    bundler->pieces_written = json_object();
    bundle_put_start(&start);
    bool ok = write_bytes(bundler, &start, error) && parallel_run(&job, error) &&
              check_none_refused(bundler, error);
    bundle_put_end(&end, (size_t)bundler->result->episodes);
    ok = ok && write_bytes(bundler, &end, error);
    asset_set_free(&bundler->assets_written);
    json_decref(bundler->pieces_written);
    array_free(&start);
    array_free(&end);
    return ok;
}

static bool write_draft(Bundler *bundler, Error *error)
{
    bundler->file = open(bundler->output.draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (bundler->file < 0)
        return output_failed(&bundler->output, error);
    bool ok = write_contents(bundler, error);
    return close(bundler->file) == 0 ? ok : ok && output_failed(&bundler->output, error);
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool bundler_run(const Source *source, const char *path, BundleOptions options,
                 BundleResult *result, Error *error)
{
    if (is_same_file(source->path, path) && source->kind == SOURCE_BUNDLE)
        return error_input(error, "%s is the bundle that is being read. Choose another name", path);
    Bundler bundler = {.source = source, .options = options, .result = result};
    return source_check_not_empty(source, error) &&
           output_open_file(&bundler.output, path, bundle_is_at, error) &&
           output_finish(&bundler.output, write_draft(&bundler, error), error);
}
