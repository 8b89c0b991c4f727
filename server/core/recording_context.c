#include "server/core/recording_context.h"

#include <inttypes.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "proto/messages/script_event_format.h"

#define ROWS_QUEUED_MAX 65536
#define NOTES_LOGGED_PER_S 40

void recording_context_free(RecordingContext *recording_context)
{
    for (StoreJob *job;
         (job = LIST_ITEM(list_pop(&recording_context->abandons_to_retry), StoreJob, link));)
        free(job);
    snapshot_free(&recording_context->snapshot);
}

void recording_context_make_id(RecordingContext *recording_context, const char *kind,
                               const char *label, int64_t seed, char id[ID_SIZE])
{
    // The stamp never goes back, even if the clock does.
    int64_t now_ms = recording_context->io->utc_ms(recording_context->io->context);
    if (now_ms > recording_context->stamp_ms || ++recording_context->id_counter == 100) {
        recording_context->stamp_ms = MAX(now_ms, recording_context->stamp_ms + 1);
        if (recording_context->stamps)
            recording_context->stamp_ms =
                id_timestamps_first_free(recording_context->stamps, recording_context->stamp_ms);
        recording_context->id_counter = 0;
    }
    char stamp[STAMP_SIZE];
    stamp_format(recording_context->stamp_ms, stamp);
    text_format(id, ID_SIZE, "%s_%s_%s%ss%" PRId64 "_%02d", kind, stamp, label ? label : "",
                label ? "_" : "", seed, recording_context->id_counter);
}

void recording_context_format_now(const RecordingContext *recording_context, char *text,
                                  size_t size)
{
    int64_t now_ms = recording_context->io->utc_ms(recording_context->io->context);
    char time[24];
    struct tm calendar;
    gmtime_r(&(time_t){now_ms / 1000}, &calendar);
    strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%S", &calendar);
    text_format(text, size, "%s.%03dZ", time, (int)(now_ms % 1000));
}

bool recording_context_has_backpressure(const RecordingContext *recording_context)
{
    return recording_context->rows_queued >= ROWS_QUEUED_MAX;
}

static void on_abandoned(void *object, StoreJob *job)
{
    RecordingContext *recording_context = object;
    recording_context->abandons_out--;
    if (job->error.kind == ERROR_NONE)
        free(job);
    else
        list_append(&recording_context->abandons_to_retry, &job->link);
}

static void submit_abandon(RecordingContext *recording_context, StoreJob *job)
{
    recording_context->abandons_out++;
    recording_context->io->store(recording_context->io->context, job);
}

void recording_context_abandon(RecordingContext *recording_context, const EpisodeRow *episode)
{
    StoreJob *job = memory_new(1, sizeof *job);
    job->kind = STORE_JOB_ABANDON;
    job->episode = *episode;
    store_job_delegate_bind(&job->on_done, on_abandoned, recording_context);
    submit_abandon(recording_context, job);
}

void recording_context_retry_abandons(RecordingContext *recording_context)
{
    for (StoreJob *job;
         (job = LIST_ITEM(list_pop(&recording_context->abandons_to_retry), StoreJob, link));)
        submit_abandon(recording_context, job);
}

void recording_context_report(RecordingContext *recording_context, const char *episode_id,
                              const char *message)
{
    int64_t now_ns = server_io_now_ns(recording_context->io);
    if (now_ns < recording_context->quiet_until_ns)
        return;
    recording_context->quiet_until_ns = now_ns + NS_PER_S;
    log_error("%s: %s", episode_id, message);
}

void recording_context_log_script_event(RecordingContext *recording_context, const char *scenario,
                                        const ScriptEvent *note)
{
    int64_t now_ns = server_io_now_ns(recording_context->io);
    if (now_ns >= recording_context->notes_until_ns) {
        recording_context->notes_until_ns = now_ns + NS_PER_S;
        recording_context->notes_logged = 0;
    }
    char text[ERROR_MESSAGE_MAX];
    if (recording_context->notes_logged == NOTES_LOGGED_PER_S ||
        !script_event_describe(note->name, note->data, text, sizeof text))
        return;
    bool is_last = ++recording_context->notes_logged == NOTES_LOGGED_PER_S;
    (text_equal(note->name, SCRIPT_EVENT_ERROR) ? log_warning : log_line)(
        "%s: %s%s", scenario, text,
        is_last ? " (the rest of this second is only in `events`)" : "");
}
