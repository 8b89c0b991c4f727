#include "server/daemon/core/recorder.h"

#include <inttypes.h>
#include <time.h>

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/base/text.h"
#include "proto/note_text.h"

#define ROWS_QUEUED_MAX 65536
#define NOTES_LOGGED_PER_S 40

void recorder_free(Recorder *recorder)
{
    for (StoreJob *job; (job = LIST_ITEM(list_pop(&recorder->abandons_to_retry), StoreJob, link));)
        free(job);
    snapshot_free(&recorder->snapshot);
}

void recorder_make_id(Recorder *recorder, const char *kind, const char *label, int64_t seed,
                      char id[ID_SIZE])
{
    // The stamp never goes back, even if the clock does.
    int64_t now_ms = recorder->ports->utc_ms(recorder->ports->context);
    if (now_ms > recorder->stamp_ms || ++recorder->stamp_counter == 100) {
        recorder->stamp_ms = MAX(now_ms, recorder->stamp_ms + 1);
        if (recorder->stamps)
            recorder->stamp_ms = stamps_first_free(recorder->stamps, recorder->stamp_ms);
        recorder->stamp_counter = 0;
    }
    char stamp[STAMP_SIZE];
    stamp_format(recorder->stamp_ms, stamp);
    text_format(id, ID_SIZE, "%s_%s_%s%ss%" PRId64 "_%02d", kind, stamp, label ? label : "",
                label ? "_" : "", seed, recorder->stamp_counter);
}

void recorder_format_now(const Recorder *recorder, char *text, size_t size)
{
    int64_t now_ms = recorder->ports->utc_ms(recorder->ports->context);
    char time[24];
    struct tm calendar;
    gmtime_r(&(time_t){now_ms / 1000}, &calendar);
    strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%S", &calendar);
    text_format(text, size, "%s.%03dZ", time, (int)(now_ms % 1000));
}

bool recorder_is_congested(const Recorder *recorder)
{
    return recorder->rows_queued >= ROWS_QUEUED_MAX;
}

static void on_abandoned(void *object, StoreJob *job)
{
    Recorder *recorder = object;
    recorder->abandons_out--;
    if (job->error.kind == ERROR_NONE)
        free(job);
    else
        list_append(&recorder->abandons_to_retry, &job->link);
}

static void submit_abandon(Recorder *recorder, StoreJob *job)
{
    recorder->abandons_out++;
    recorder->ports->store(recorder->ports->context, job);
}

void recorder_abandon(Recorder *recorder, const EpisodeRow *episode)
{
    StoreJob *job = memory_new(1, sizeof *job);
    job->kind = STORE_JOB_ABANDON;
    job->episode = *episode;
    store_job_delegate_bind(&job->on_done, on_abandoned, recorder);
    submit_abandon(recorder, job);
}

void recorder_retry_abandons(Recorder *recorder)
{
    for (StoreJob *job; (job = LIST_ITEM(list_pop(&recorder->abandons_to_retry), StoreJob, link));)
        submit_abandon(recorder, job);
}

void recorder_report(Recorder *recorder, const char *episode_id, const char *message)
{
    int64_t now_ns = ports_now_ns(recorder->ports);
    if (now_ns < recorder->quiet_until_ns)
        return;
    recorder->quiet_until_ns = now_ns + NS_PER_S;
    log_error("%s: %s", episode_id, message);
}

void recorder_log_note(Recorder *recorder, const char *scenario, const Note *note)
{
    int64_t now_ns = ports_now_ns(recorder->ports);
    if (now_ns >= recorder->notes_until_ns) {
        recorder->notes_until_ns = now_ns + NS_PER_S;
        recorder->notes_logged = 0;
    }
    char text[ERROR_MESSAGE_MAX];
    if (recorder->notes_logged == NOTES_LOGGED_PER_S ||
        !note_describe(note->name, note->data, text, sizeof text))
        return;
    bool is_last = ++recorder->notes_logged == NOTES_LOGGED_PER_S;
    (text_equal(note->name, NOTE_SCRIPT_ERROR) ? log_warning : log_line)(
        "%s: %s%s", scenario, text,
        is_last ? " (the rest of this second is only in `events`)" : "");
}
