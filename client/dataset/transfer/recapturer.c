#include "client/dataset/transfer/recapturer.h"

#include "client/dataset/check/check.h"
#include "client/dataset/draw/projector.h"
#include "client/dataset/transfer/luggage.h"
#include "client/work/interrupt.h"
#include "client/work/parallel.h"
#include "common/render/renderer.h"
#include "common/store/episode_files.h"
#include "proto/recording_options.h"

typedef struct Recapturer {
    Source source;
    RecaptureOptions options;
    Courier courier;
    Progress progress;
    RecaptureResult *result;
} Recapturer;

typedef enum Verdict {
    VERDICT_FAILED,
    VERDICT_FOREIGN,
    VERDICT_UNCHANGED,
    VERDICT_PACKED,
} Verdict;

typedef struct Desk {
    Recapturer *recapturer;
    Reading reading;
    Episode mended; // owns its capture rows, and borrows the rest from the reading
    Parcel parcel;
    Verdict verdict;
    Error failure;
} Desk;

// Side by side: checking and drawing

static CaptureSettings settings_for(const EpisodeRow *episode, CaptureSettings asked)
{
    if (!asked.width && !asked.every)
        return episode->setup.capture;
    return capture_settings_or(asked,
                               capture_settings_or(episode->setup.capture, CAPTURE_DEFAULTS));
}

static bool refuse_to_mix(const Desk *desk, Error *error)
{
    return error_failed(
        error,
        "its images have render_version %d, and this program knows 1 to %d. To draw "
        "them all anew, run: simtrace recapture %s %s --redraw",
        desk->reading.episode.row.render_version, RENDER_VERSION, desk->recapturer->source.path,
        desk->reading.name);
}

static bool take_picture(void *context, const Picture *picture, Error *error)
{
    Desk *desk = context;
    CaptureRow capture = {
        .sim_frame = picture->sim_frame,
        .pixel_hash = picture->pixel_hash,
        .image_bytes =
            (int64_t)(picture->pngs[SENSOR_RGB].count + picture->pngs[SENSOR_DEPTH].count),
    };
    array_push(&desk->mended.rows.captures, capture);
    if (!picture->was_drawn)
        return true;
    const EpisodeRow *row = &desk->reading.episode.row;
    if (row->setup.capture.every > 0 && !render_version_is_known(row->render_version) &&
        !desk->recapturer->options.redraw)
        return refuse_to_mix(desk, error);
    desk->mended.row.render_version = render_version_to_draw(row->render_version);
    return courier_put_images(&desk->recapturer->courier, &desk->parcel, &capture, picture->pngs,
                              error);
}

static bool project(Desk *desk)
{
    Recapturer *recapturer = desk->recapturer;
    Episode *episode = &desk->reading.episode;
    bool redraws = recapturer->options.redraw && episode->row.render_version != RENDER_VERSION;
    // As an unknown version, it is drawn by the newest and not held to its stored hashes.
    if (redraws)
        episode->row.render_version = 0;
    Projection projection = {
        .reading = &desk->reading,
        .settings = settings_for(&episode->row, recapturer->options.settings),
        .sensors = SENSORS_STORED,
        .always_draw = redraws,
        .context = desk,
        .take = take_picture,
    };
    if (projection.settings.every == 0)
        return true;
    // For one episode, the bar counts its images.
    Progress progress =
        progress_start((int64_t)projector_count(episode, projection.settings.every), "images");
    if (recapturer->source.names.count == 1)
        projection.progress = &progress;
    bool ok = projector_run(&projection, &desk->failure);
    episode_set_images(&desk->mended, projection.settings);
    return ok;
}

static bool needs_write(const Desk *desk)
{
    const Episode *stored = &desk->reading.episode;
    return desk->parcel.images > 0 || desk->parcel.replaces != episode_images_hash(&desk->mended) ||
           stored->row.image_bytes != desk->mended.row.image_bytes ||
           episode_files_count_strays(desk->recapturer->source.path, stored) > 0;
}

static Verdict mend(Desk *desk)
{
    Courier *courier = &desk->recapturer->courier;
    desk->parcel = courier_begin(courier, PARCEL_IMAGES);
    desk->parcel.replaces = episode_images_hash(&desk->reading.episode);
    desk->mended = desk->reading.episode;
    memset(&desk->mended.rows.captures, 0, sizeof desk->mended.rows.captures);

    Verdict verdict = VERDICT_FAILED;
    if (project(desk)) {
        if (!needs_write(desk))
            verdict = VERDICT_UNCHANGED;
        else if (courier_seal(courier, &desk->parcel, &desk->mended, &desk->failure))
            verdict = VERDICT_PACKED;
    }
    if (verdict == VERDICT_FAILED)
        courier_discard(courier, &desk->parcel);
    array_free(&desk->mended.rows.captures);
    return verdict;
}

static Verdict examine(Desk *desk, const char *episode_id)
{
    if (source_read(&desk->recapturer->source, episode_id, &desk->reading))
        check_rows(&desk->reading);
    if (!reading_is_valid(&desk->reading, ERROR_FAILED, &desk->failure))
        return VERDICT_FAILED;
    if (!episode_is_foreign(&desk->reading.episode.row))
        return mend(desk);
    return luggage_check_foreign_images(&desk->reading, &desk->failure) ? VERDICT_FOREIGN
                                                                        : VERDICT_FAILED;
}

static bool prepare(void *context, void *own_desk, size_t index, Error *error)
{
    Desk *desk = own_desk;
    desk->recapturer = context;
    desk->verdict = examine(desk, desk->recapturer->source.names.items[index]);
    // An interruption is not the episode's failure.
    return desk->verdict != VERDICT_FAILED || interrupt_check(error);
}

static void tidy(void *desk)
{
    reading_free(&((Desk *)desk)->reading);
}

// In order: sending and counting

static void take_receipt(void *context, const Parcel *parcel, bool stored, const Error *failure)
{
    Recapturer *recapturer = context;
    RecaptureResult *result = recapturer->result;
    if (failure) {
        failures_add(&result->failures, &recapturer->progress, parcel->episode_id,
                     failure->message);
    } else if (stored) {
        result->changed++;
        result->images_drawn += parcel->images;
    }
}

static bool dispatch(void *context, void *own_desk, size_t index, Error *error)
{
    Recapturer *recapturer = context;
    const Desk *desk = own_desk;
    RecaptureResult *result = recapturer->result;
    if (desk->verdict == VERDICT_PACKED)
        return courier_send(&recapturer->courier, &desk->parcel, error);
    if (desk->verdict == VERDICT_FAILED)
        failures_add(&result->failures, &recapturer->progress,
                     recapturer->source.names.items[index], desk->failure.message);
    else
        ++*(desk->verdict == VERDICT_FOREIGN ? &result->foreign : &result->unchanged);
    return true;
}

static bool recapture_chosen(Recapturer *recapturer, Error *error)
{
    size_t count = recapturer->source.names.count;
    recapturer->progress = progress_start((int64_t)count, "episodes");
    Parallel job = {count,    recapturer, sizeof(Desk),         prepare,
                    dispatch, tidy,       &recapturer->progress};
    bool ok = parallel_run(&job, error);
    // Also after an interruption, so that what is drawn need not be drawn again.
    return courier_flush(&recapturer->courier, error) && ok;
}

bool recapturer_run(const char *store, Choice choice, RecaptureOptions options,
                    RecaptureResult *result, Error *error)
{
    // Opened first so that a wrong path or choice creates no store, and again once the daemon has
    // closed the episodes that a crash left recording.
    Recapturer recapturer = {.options = options, .result = result};
    bool ok = source_open_store(&recapturer.source, store, choice, error);
    source_close(&recapturer.source);
    if (!ok || !courier_open(&recapturer.courier, store, take_receipt, &recapturer, error))
        return false;
    ok = source_open_store(&recapturer.source, store, choice, error) &&
         recapture_chosen(&recapturer, error);
    source_close(&recapturer.source);
    courier_close(&recapturer.courier);
    return ok;
}
