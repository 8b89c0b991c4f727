#include "client/dataset/transfer/bundler.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "client/dataset/check/check.h"
#include "client/util/atomic_output.h"
#include "client/util/interrupt.h"
#include "client/util/parallel.h"
#include "common/archive/bundle.h"
#include "common/archive/bundle_writer.h"
#include "common/base/text.h"
#include "common/store/episode_images.h"

typedef struct Bundler {
    const Source *source;
    BundleOptions options;
    Output output;
    BundleWriter writer;
    Progress progress;
    BundleResult *result;
} Bundler;

typedef struct BundleWorker {
    LoadedEpisode loaded;
    bool is_valid, loses_images;
    Error failure;
    BundleDraft draft;
} BundleWorker;

static bool encode(void *context, void *own_worker, size_t index, Error *error)
{
    (void)error;
    const Source *source = ((Bundler *)context)->source;
    BundleWorker *worker = own_worker;
    Episode *episode = &worker->loaded.episode;
    if (source_read(source, source->names.items[index], &worker->loaded))
        check_rows(&worker->loaded);
    worker->is_valid = loaded_episode_is_valid(&worker->loaded, ERROR_FAILED, &worker->failure);
    if (!worker->is_valid)
        return true;
    worker->loses_images = episode_is_foreign(&episode->row) && episode->row.capture_frames > 0;
    if (episode_is_foreign(&episode->row))
        episode_forget_images(episode);
    worker->is_valid = bundle_draft_make(&worker->draft, episode, &worker->failure);
    return true;
}

static bool check_written(Bundler *bundler, Error *error)
{
    errno = bundler->writer.write_errno;
    return errno == 0 || output_failed(&bundler->output, error);
}

// After an invalid episode the rest are still read, so that one run names them all.
static bool write_episode(void *context, void *own_worker, size_t index, Error *error)
{
    Bundler *bundler = context;
    BundleWorker *worker = own_worker;
    BundleResult *result = bundler->result;
    const Episode *episode = &worker->loaded.episode;
    if (worker->is_valid && worker->loses_images && !bundler->options.drop_foreign_images)
        return error_input(error,
                           "another engine recorded %s, so its images cannot be drawn again, and a "
                           "bundle holds none. Nothing was written. To move them, import the store "
                           "or the folders. For the rows alone, add --drop-foreign-images",
                           episode->row.episode_id);
    if (!worker->is_valid ||
        !bundle_writer_add(&bundler->writer, episode, &worker->draft, &worker->failure)) {
        if (!check_written(bundler, error) || !interrupt_check(error))
            return false;
        failures_add(&result->skipped, &bundler->progress, bundler->source->names.items[index],
                     worker->failure.message);
        return true;
    }
    result->episodes++;
    result->frames += episode->row.frame_count;
    result->images_lost += worker->loses_images;
    return true;
}

static void cleanup(void *own_worker)
{
    BundleWorker *worker = own_worker;
    loaded_episode_free(&worker->loaded);
    bundle_draft_free(&worker->draft);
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
    Parallel job = {count,         bundler, sizeof(BundleWorker), encode,
                    write_episode, cleanup, &bundler->progress};
    bool ok = parallel_run(&job, error) && check_none_refused(bundler, error) &&
              (bundle_writer_finish(&bundler->writer, error) || check_written(bundler, error));
    bundler->result->bytes = bundler->writer.bytes;
    return ok;
}

static bool write_draft(Bundler *bundler, Error *error)
{
    int file = open(bundler->output.draft.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return output_failed(&bundler->output, error);
    bundler->writer = bundle_writer_start(file);
    bundler->writer.trusts_match_ids = bundler->source->kind == SOURCE_STORE;
    bundler->writer.keep_going = interrupt_check;
    bool ok = write_contents(bundler, error);
    bundle_writer_free(&bundler->writer);
    return close(file) == 0 ? ok : ok && output_failed(&bundler->output, error);
}

bool bundler_run(const Source *source, const char *path, BundleOptions options,
                 BundleResult *result, Error *error)
{
    if (source_has_bundle(source, path))
        return error_input(error, "%s is the bundle that is being read. Choose another name", path);
    Bundler bundler = {.source = source, .options = options, .result = result};
    return source_check_not_empty(source, error) &&
           output_open_file(&bundler.output, path, bundle_is_at, error) &&
           output_finish(&bundler.output, write_draft(&bundler, error), error);
}
