#include "client/dataset/transfer/bundler.h"

#include <fcntl.h>
#include <unistd.h>

#include "client/dataset/check/check.h"
#include "client/work/output.h"
#include "client/work/parallel.h"
#include "common/asset/holding.h"
#include "common/base/text.h"
#include "proto/bundle.h"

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

typedef struct Desk {
    Reading reading;
    bool is_valid, loses_images;
    Error failure;
    Bytes record;
    Pieces pieces;
} Desk;

static bool encode(void *context, void *own_desk, size_t index, Error *error)
{
    (void)error;
    const Source *source = ((Bundler *)context)->source;
    Desk *desk = own_desk;
    Episode *episode = &desk->reading.episode;
    if (source_read(source, source->names.items[index], &desk->reading))
        check_rows(&desk->reading);
    desk->is_valid = reading_is_valid(&desk->reading, ERROR_FAILED, &desk->failure) &&
                     bundle_can_hold(episode, &desk->failure);
    if (!desk->is_valid)
        return true;
    desk->loses_images = episode_is_foreign(&episode->row) && episode->row.capture_frames > 0;
    if (episode_is_foreign(&episode->row))
        episode_forget_images(episode);
    desk->record.count = 0;
    pieces_free(&desk->pieces);
    desk->pieces = pieces_cut(episode);
    bundle_put_episode_in_pieces(&desk->record, episode, &desk->pieces);
    return true;
}

static bool write_bytes(Bundler *bundler, const Bytes *bytes, Error *error)
{
    bundler->result->bytes += (int64_t)bytes->count;
    return file_write_all(bundler->file, bytes_span(bytes)) ||
           output_failed(&bundler->output, error);
}

// After an invalid episode the rest are still read, so that one run names them all.
static bool write_record(void *context, void *own_desk, size_t index, Error *error)
{
    Bundler *bundler = context;
    Desk *desk = own_desk;
    BundleResult *result = bundler->result;
    if (!desk->is_valid) {
        failures_add(&result->skipped, &bundler->progress, bundler->source->names.items[index],
                     desk->failure.message);
        return true;
    }
    if (desk->loses_images && !bundler->options.drop_foreign_images)
        return error_input(error,
                           "another engine recorded %s, so its images cannot be drawn again, and a "
                           "bundle holds none. Nothing was written. To move them, import the store "
                           "or the folders. For the rows alone, add --drop-foreign-images",
                           desk->reading.episode.row.episode_id);
    result->episodes++;
    result->frames += desk->reading.episode.row.frame_count;
    result->images_lost += desk->loses_images;
    bundle_put_assets(&desk->record, &desk->reading.episode, &bundler->assets_written);
    bundle_put_pieces(&desk->record, &desk->pieces, bundler->pieces_written);
    return write_bytes(bundler, &desk->record, error);
}

static void tidy(void *own_desk)
{
    Desk *desk = own_desk;
    reading_free(&desk->reading);
    array_free(&desk->record);
    pieces_free(&desk->pieces);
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
    Parallel job = {count, bundler, sizeof(Desk), encode, write_record, tidy, &bundler->progress};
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
