#include "client/dataset/transfer/recapturer.h"

#include "client/dataset/check/check.h"
#include "client/dataset/draw/frame_images.h"
#include "client/dataset/transfer/import_files.h"
#include "client/util/interrupt.h"
#include "client/util/parallel.h"
#include "common/render/renderer.h"
#include "common/store/episode_digest.h"
#include "common/store/episode_files.h"
#include "common/store/episode_images.h"
#include "proto/messages/recording_options.h"

typedef struct Recapturer {
    Source source;
    RecaptureOptions options;
    ImportClient import_client;
    Progress progress;
    RecaptureResult *result;
} Recapturer;

typedef enum RecaptureStatus {
    RECAPTURE_FAILED,
    RECAPTURE_FOREIGN,
    RECAPTURE_UNCHANGED,
    RECAPTURE_STAGED,
} RecaptureStatus;

typedef struct RecaptureWorker {
    Recapturer *recapturer;
    LoadedEpisode loaded;
    CaptureLog captures;    // that it will have
    int32_t render_version; // the same
    StagedEpisode staged;
    RecaptureStatus status;
    Error failure;
} RecaptureWorker;

// In parallel: checking and drawing

static CaptureSettings settings_for(const EpisodeRow *episode, CaptureSettings asked)
{
    if (!asked.width && !asked.every)
        return episode->setup.capture;
    return capture_settings_or(asked,
                               capture_settings_or(episode->setup.capture, CAPTURE_DEFAULTS));
}

static bool refuse_to_mix(const RecaptureWorker *worker, Error *error)
{
    return error_failed(
        error,
        "its images have render_version %d, and this program knows 1 to %d. To draw "
        "them all again, run: simtrace recapture %s %s --redraw",
        worker->loaded.episode.row.spec.render_version, RENDER_VERSION,
        worker->recapturer->source.path, worker->loaded.name);
}

static bool take_picture(void *context, const FrameImage *picture, Error *error)
{
    RecaptureWorker *worker = context;
    CaptureRow capture = {
        .sim_frame = picture->sim_frame,
        .pixel_hash = picture->pixel_hash,
        .image_bytes =
            (int64_t)(picture->files[SENSOR_RGB].count + picture->files[SENSOR_DEPTH].count),
    };
    if (!capture_log_add(&worker->captures, &capture, error))
        return false;
    if (!picture->was_drawn)
        return true;
    const EpisodeRow *row = &worker->loaded.episode.row;
    if (row->setup.capture.every > 0 && !render_version_is_known(row->spec.render_version) &&
        !worker->recapturer->options.redraw)
        return refuse_to_mix(worker, error);
    worker->render_version = render_version_to_draw(row->spec.render_version);
    return import_client_put_images(&worker->recapturer->import_client, &worker->staged, &capture,
                                    picture->files, error);
}

static bool draw_images(RecaptureWorker *worker)
{
    Recapturer *recapturer = worker->recapturer;
    Episode *episode = &worker->loaded.episode;
    CaptureSettings settings = settings_for(&episode->row, recapturer->options.settings);
    if (settings.every == 0)
        return true;
    bool redraws = recapturer->options.redraw && episode->row.spec.render_version != RENDER_VERSION;
    worker->render_version = episode->row.spec.render_version;
    // As an unknown version, it is drawn by the newest and not held to its stored hashes.
    if (redraws)
        episode->row.spec.render_version = 0;
    ImageRequest request = {
        .loaded = &worker->loaded,
        .settings = settings,
        .sensors = SENSORS_STORED,
        .always_draw = redraws,
        .loads_unknown_version = true,
        .context = worker,
        .take = take_picture,
    };
    // For one episode, the bar counts its images.
    Progress progress =
        progress_start((int64_t)frame_images_count(episode, request.settings.every), "images");
    if (recapturer->source.names.count == 1)
        request.progress = &progress;
    bool ok = frame_images_run(&request, &worker->failure);
    episode->row.spec.render_version = worker->render_version;
    episode_replace_images(episode, &worker->captures, request.settings);
    return ok;
}

static bool needs_write(RecaptureWorker *worker, int64_t stored_bytes, bool *is_needed)
{
    const Episode *repaired = &worker->loaded.episode;
    *is_needed = worker->staged.images > 0 || repaired->row.image_bytes != stored_bytes;
    if (*is_needed)
        return true;
    uint64_t images;
    ImageSet written = {0};
    bool ok = episode_images_hash(repaired, &images, &worker->failure) &&
              image_set_read(&written, repaired, &worker->failure);
    *is_needed = ok && (images != worker->staged.replaces ||
                        episode_files_count_strays(worker->recapturer->source.path,
                                                   repaired->row.episode_id, &written) > 0);
    array_free(&written);
    return ok;
}

static RecaptureStatus repair(RecaptureWorker *worker)
{
    ImportClient *import_client = &worker->recapturer->import_client;
    const Episode *episode = &worker->loaded.episode;
    int64_t stored_bytes = episode->row.image_bytes;
    worker->staged = import_client_begin(import_client, STAGED_IMAGES);
    bool is_needed;
    if (episode_images_hash(episode, &worker->staged.replaces, &worker->failure) &&
        draw_images(worker) && needs_write(worker, stored_bytes, &is_needed) &&
        (!is_needed ||
         import_client_seal(import_client, &worker->staged, episode, &worker->failure)))
        return is_needed ? RECAPTURE_STAGED : RECAPTURE_UNCHANGED;
    import_client_discard(import_client, &worker->staged);
    return RECAPTURE_FAILED;
}

static RecaptureStatus recapture_episode(RecaptureWorker *worker, const char *episode_id)
{
    if (source_read(&worker->recapturer->source, episode_id, &worker->loaded))
        check_rows(&worker->loaded);
    if (!loaded_episode_is_valid(&worker->loaded, ERROR_FAILED, &worker->failure))
        return RECAPTURE_FAILED;
    if (!episode_is_foreign(&worker->loaded.episode.row))
        return repair(worker);
    return import_files_check_foreign_images(&worker->loaded, &worker->failure) ? RECAPTURE_FOREIGN
                                                                                : RECAPTURE_FAILED;
}

static bool prepare(void *context, void *own_worker, size_t index, Error *error)
{
    RecaptureWorker *worker = own_worker;
    worker->recapturer = context;
    worker->status = recapture_episode(worker, worker->recapturer->source.names.items[index]);
    // An interruption is not the episode's failure.
    return worker->status != RECAPTURE_FAILED || interrupt_check(error);
}

static void cleanup(void *worker)
{
    loaded_episode_free(&((RecaptureWorker *)worker)->loaded);
}

// In order: sending and counting

static void on_import_done(void *context, const StagedEpisode *staged, bool stored,
                           const Error *failure)
{
    Recapturer *recapturer = context;
    RecaptureResult *result = recapturer->result;
    if (failure) {
        failures_add(&result->failures, &recapturer->progress, staged->episode_id,
                     failure->message);
    } else if (stored) {
        result->changed++;
        result->images_drawn += staged->images;
    }
}

static bool dispatch(void *context, void *own_worker, size_t index, Error *error)
{
    Recapturer *recapturer = context;
    const RecaptureWorker *worker = own_worker;
    RecaptureResult *result = recapturer->result;
    if (worker->status == RECAPTURE_STAGED)
        return import_client_send(&recapturer->import_client, &worker->staged, error);
    if (worker->status == RECAPTURE_FAILED)
        failures_add(&result->failures, &recapturer->progress,
                     recapturer->source.names.items[index], worker->failure.message);
    else
        ++*(worker->status == RECAPTURE_FOREIGN ? &result->foreign : &result->unchanged);
    return true;
}

static bool recapture_chosen(Recapturer *recapturer, Error *error)
{
    size_t count = recapturer->source.names.count;
    recapturer->progress = progress_start((int64_t)count, "episodes");
    Parallel job = {count,    recapturer, sizeof(RecaptureWorker), prepare,
                    dispatch, cleanup,    &recapturer->progress};
    bool ok = parallel_run(&job, error);
    // Also after an interruption, so that what is drawn need not be drawn again.
    return import_client_flush(&recapturer->import_client, error) && ok;
}

bool recapturer_run(const char *store, EpisodeFilter filter, RecaptureOptions options,
                    RecaptureResult *result, Error *error)
{
    // Opened first so that a wrong path or choice creates no store, and again once the daemon has
    // closed the episodes that a crash left recording.
    Recapturer recapturer = {.options = options, .result = result};
    bool ok = source_open_store(&recapturer.source, store, filter, error);
    source_close(&recapturer.source);
    if (!ok ||
        !import_client_open(&recapturer.import_client, store, on_import_done, &recapturer, error))
        return false;
    ok = source_open_store(&recapturer.source, store, filter, error) &&
         recapture_chosen(&recapturer, error);
    source_close(&recapturer.source);
    import_client_close(&recapturer.import_client);
    return ok;
}
